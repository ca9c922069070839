// Rendering of paragraphs from JSON data, so that their text is never parsed as markup.

#import "math.typ": convert-mathml

#let fonts = json("/fonts.json")

#let render-line(spans, display: false) = for span in spans {
  let body = if "math" not in span { span.text } else {
    let formula = convert-mathml(span.math, if display { math.display } else { math.inline })
    if display { formula = math.display(formula) }
    let equation = text(1.12em, math.equation(alt: span.at("alt", default: span.text), formula))
    if span.text.len() < 30 { box(equation) } else { equation }
  }
  if span.color == "" { body } else { text(fill: rgb(span.color), body) }
}

// Scales `body` down if it is wider than `max-width`.
#let shrink-to-width(body, max-width) = context {
  let width = measure(body).width
  if width > max-width {
    box(scale(max-width / width * 100%, reflow: true, box(width: width, body)))
  } else { box(body) }
}

#let render-formula(spans) = layout(size => {
  let segments = spans.map(span => shrink-to-width(render-line((span,), display: true), size.width))
  segments.join(h(0.28em, weak: true))
})

#let render-paragraph(paragraph, colors) = {
  set text(dir: if paragraph.is_right_to_left { rtl } else { ltr })
  set text(fill: rgb(colors.at(paragraph.role))) if paragraph.role in colors
  set text(weight: "bold") if paragraph.role == "question"
  let indent = paragraph.indent * 1em
  let is-choice = paragraph.role in ("choice", "correct")
  let marker = if is-choice { text(weight: "bold", paragraph.marker) } else { paragraph.marker }
  let start-side = if paragraph.is_right_to_left { "right" } else { "left" }
  block(spacing: 0.75em, inset: ((start-side): paragraph.depth * 1.4em), {
    if paragraph.role == "formula" { pad(left: 1em, render-formula(paragraph.spans)) }
    else if paragraph.marker == "" { par(render-line(paragraph.spans)) }
    else { par(hanging-indent: indent, box(width: indent, marker) + render-line(paragraph.spans)) }
  })
}

#let render-paragraphs(paragraphs, colors) = for paragraph in paragraphs {
  render-paragraph(paragraph, colors)
}

#let apply-fonts(body, language) = {
  set text(font: (fonts.text, fonts.fallback), lang: language, top-edge: 0.8em, bottom-edge: -0.2em)
  set text(features: (calt: 0))  // contextual alternates would replace "->" with an arrow
  set par(leading: 0.3em)
  // Prevents a line break at the slash of a unit. The number is included, as a line may break before a box.
  show regex("[−(]*[0-9][0-9.,×⁻⁰¹²³⁴-⁹\u{202f}\u{2009}\u{a0}]*\u{a0}[^ ]{1,8}/[^ ]{1,8}"): box
  show math.equation: set text(font: fonts.math, weight: "regular", top-edge: "bounds", bottom-edge: "bounds")
  body
}
