// Conversion of normalized MathML, given as JSON data, to Typst math.

#let alignment-point = $&$.body
#let horizontal-marks = (
  mover: ("―": math.overline, "⏞": math.overbrace, "⏜": math.overparen, "⎴": math.overbracket),
  munder: ("―": math.underline, "⏟": math.underbrace, "⏝": math.underparen, "⎵": math.underbracket),
)

#let get-ems(node, attribute) = float(node.attributes.at(attribute).trim("em")) * 1em

#let convert-symbol(characters) = {
  if characters.clusters().len() == 1 { [#symbol(characters)] } else { math.upright(characters) }
}

#let convert-operator(node) = {
  let (characters, attributes) = (node.text, node.attributes)
  let class = attributes.at("class", default: "normal")
  if characters == "" { [] }
  else if class == "function" { math.op(characters, limits: "movablelimits" in attributes) }
  else if "minsize" in attributes { math.stretch(convert-symbol(characters), size: get-ems(node, "minsize")) }
  else if attributes.at("form", default: "") == "infix" {
    math.class("normal", math.mid(convert-symbol(characters)))
  }
  else if class == "large" or "fence" in attributes { convert-symbol(characters) }
  else {
    let is-spaced = attributes.lspace != "0em" or attributes.rspace != "0em"
    let spacing-class = if is-spaced or class in ("opening", "closing") { class } else { "normal" }
    math.class(spacing-class, convert-symbol(characters))
  }
}

// `style` reapplies the inherited math size, which a box or a matrix resets.
#let convert-enclosure(notation, body, style) = {
  if notation == "box" {
    context box(stroke: 0.05em + text.fill, inset: 0.2em, math.equation(style(body)))
  } else if notation == "horizontalstrike" { math.cancel(body, angle: 90deg, length: 100%) }
  else { math.cancel(body, inverted: notation == "downdiagonalstrike", cross: " " in notation) }
}

#let convert-table(node, convert, style) = {
  let style = if node.attributes.displaystyle == "true" { math.display }
    else if style == math.display { math.inline } else { style }
  let rows = node.children.map(row => {
    let cells = row.children.map(cell => convert(cell, style))
    if node.attributes.class == "aligned" {
      cells.chunks(2).map(pair => style(pair.first()) + alignment-point + style(pair.at(1, default: [])))
    } else {
      cells.zip(row.children).map(((body, cell)) => (
        left: alignment-point + style(body), center: style(body), right: style(body) + alignment-point,
      ).at(cell.attributes.columnalign))
    }
  })
  h(0.1em) + math.mat(delim: none, column-gap: 0.8em, row-gap: 0.3em, ..rows) + h(0.1em)
}

#let get-style(attributes, inherited) = {
  let level = attributes.at("scriptlevel", default: "0")
  if level != "0" { if level == "1" { math.script } else { math.sscript } }
  else if "displaystyle" not in attributes { inherited }
  else if attributes.displaystyle == "true" { math.display } else { math.inline }
}

#let convert-mathml(node, style) = {
  let (tag, characters, attributes) = (node.tag, node.text, node.attributes)
  if tag == "mtable" { return convert-table(node, convert-mathml, style) }
  let style = get-style(attributes, style)
  let has-scripts = tag.starts-with(regex("msu|mover|munder"))
  let children = node.children.enumerate().map(((index, child)) => convert-mathml(child,
    if has-scripts and index > 0 { math.script }
    else if tag == "mfrac" { if style == math.display { math.inline } else { math.script } }
    else { style },
  ))
  let joined-children = children.sum(default: [])
  if tag == "mo" { convert-operator(node) }
  else if tag == "mi" {
    let identifier = convert-symbol(characters)
    // With `mathvariant`, the code point has the style already, such as bold italic.
    let apply-variant = if "mathvariant" in attributes { math.upright } else { math.italic }
    math.class("normal", apply-variant(identifier))
  }
  else if tag in ("mn", "mtext") { math.upright(characters) }
  // A space with a `class` is implicit, and Typst inserts those around a function itself.
  else if tag == "mspace" { if "class" in attributes { [] } else { h(get-ems(node, "width")) } }
  else if tag == "mfrac" and "linethickness" in attributes { math.vec(delim: none, ..children) }
  else if tag == "mfrac" { math.frac(..children) }
  else if tag == "msqrt" { math.sqrt(joined-children) }
  else if tag == "mroot" { math.root(children.at(1), children.at(0)) }
  else if "accent" in attributes or "accentunder" in attributes {
    let mark = node.children.at(1).text
    let marks = horizontal-marks.at(tag)
    if mark in marks { marks.at(mark)(children.at(0)) }
    else if tag == "munder" and mark in "←→↔" {
      math.accent(children.at(0), ("←": "\u{20ee}", "→": "\u{20ef}", "↔": "\u{34d}").at(mark))
    } else { math.accent(children.at(0), mark, dotless: false) }
  }
  else if has-scripts {
    let base = node.children.first()
    let body = children.first()
    if base.attributes.at("stretchy", default: "") == "true" and not tag.starts-with("msu") {
      body = math.stretch(convert-symbol(base.text), size: 100% + 0.6em)
    }
    math.attach(
      if "movablelimits" in base.attributes { math.limits(body, inline: false) }
      else if tag.starts-with("msu") { math.scripts(body) } else { math.limits(body) },
      b: if tag not in ("msup", "mover") { children.at(1) },
      t: if tag not in ("msub", "munder") { children.last() },
    )
  }
  else if tag == "mphantom" { hide(joined-children) }
  else if tag == "mpadded" { box(width: 0pt, math.equation(style(joined-children))) }
  else if tag == "menclose" { convert-enclosure(attributes.notation, joined-children, style) }
  else if tag == "mstyle" {
    if "mathcolor" in attributes { text(fill: rgb(attributes.mathcolor), joined-children) }
    else if "mathsize" in attributes { text(size: get-ems(node, "mathsize"), joined-children) }
    else { style(joined-children) }
  }
  else if node.children.any(child => "fence" in child.attributes) { math.lr(joined-children) }
  else { joined-children }
}
