// The template of a worksheet or its answer key.

#import "../typst/paragraphs.typ": apply-fonts, render-line, render-paragraphs
#let data = json("/data.json")
#let (text-color, muted-color, rule-color, accent-color) = (
  data.colors.text, data.theme.muted, data.theme.rule, data.theme.accent,
).map(rgb)
#let line-spacing = 8mm
#let render-text(paragraphs) = render-paragraphs(paragraphs, data.colors)

// Each version lies between two markers. A page that is blank for duplex printing follows the second.
#let render-footer() = {
  let page-number = here().page()
  let versions = query(<version-start>).zip(query(<version-end>))
  let current = versions.filter(((start, end)) => start.location().page() <= page-number)
  set text(8pt, muted-color)
  if current != () {
    let (start, end) = current.last()
    let (first-page, last-page) = (start, end).map(marker => marker.location().page())
    text(10pt, text-color, weight: "bold", start.value)
    h(1fr)
    if page-number <= last-page [#(page-number - first-page + 1) / #(last-page - first-page + 1)]
  }
}

#set document(title: data.document_title)
#set page(
  paper: if data.paper == "a4" { "a4" } else { "us-letter" },
  // A4 has a larger bottom margin, so that its content also fits on Letter paper.
  margin: (x: 18mm, top: 15mm, bottom: if data.paper == "a4" { 32mm } else { 18mm }),
  footer-descent: 3mm,
  footer: context render-footer(),
)
#show: body => apply-fonts(body, data.language)
#set text(10pt, text-color)
#show heading: set text(weight: "bold")
// PDF/UA requires that the first heading has level 1.
#let has-versions = data.versions.first().caption != ""
#let entry-level = if data.title == "" and not has-versions { 1 } else { 2 }
#show heading: set text(20pt)
#show heading.where(level: entry-level): set text(13pt)

#let render-card(body, ..options) = block(
  width: 100%, fill: rgb(data.theme.card), radius: 2.2mm, inset: 3mm, ..options, body,
)
#let render-number(number) = text(accent-color, weight: "bold", number)

#let render-answer-lines(count) = for _ in range(count) {
  block(width: 100%, height: line-spacing, spacing: 0pt, stroke: (bottom: 0.4pt + rule-color))
}

#let render-blank-field(caption, width) = {
  [#text(muted-color, caption) #box(width: width, stroke: (bottom: 0.4pt + muted-color))]
}

#let render-value-list(caption, rows) = if rows != () {
  let cells = rows.enumerate().map(((index, row)) => {
    (if index == 0 { text(weight: "bold", caption) }, render-line(row))
  })
  render-card(above: 0.9em, below: 0.6em, grid(
    columns: 2, column-gutter: 3mm, row-gutter: 0.45em, align: horizon, ..cells.flatten(),
  ))
}

// The values run on in one card, so that two problems fit on a page.
#let render-inline-values(..captioned-rows) = {
  let cells = captioned-rows.pos().filter(((caption, rows)) => rows != ()).map(((caption, rows)) => (
    text(weight: "bold", caption),
    // The strut aligns a row of only math with the baseline of its caption.
    box(height: 0.73em) + rows.map(row => box(render-line(row))).join(h(1.2em, weak: true)),
  ))
  if cells != () {
    render-card(above: 0.9em, below: 0.6em, inset: 2.5mm, grid(
      columns: (auto, 1fr), column-gutter: 3mm, row-gutter: 0.7em, ..cells.flatten(),
    ))
  }
}

#let render-figure(figure, width) = if figure != none {
  image(figure.path, alt: figure.description, width: width)
}

#let render-with-figure(body, figure, width: 92mm) = if figure == none { body } else {
  grid(columns: (1fr, width), column-gutter: 5mm, body, render-figure(figure, width))
}

#let render-question(question) = block(breakable: false, above: 1.2em, {
  grid(columns: (9mm, 1fr), render-number(question.number), render-text(question.paragraphs))
  render-answer-lines(question.line_count)
})

#let render-derived-step(step) = {
  let formula = { set par(leading: 0.7em); render-text(step.formula) }
  if step.heading != () { block(sticky: true, above: 1em, text(weight: "bold", render-line(step.heading))) }
  block(breakable: false, spacing: 1em, if step.formula == () { render-line(step.reason) } else {
    grid(
      columns: (58mm, 1fr, 9mm), align: (horizon, horizon, horizon + right),
      render-line(step.reason), formula, step.number,
    )
  })
}

#let render-illustrations(figures) = for row in figures.chunks(if figures.len() == 4 { 2 } else { 3 }) {
  let width = if figures.len() < 3 { 64mm } else { 55mm }
  let cells = row.map(figure => render-figure(figure, width))
  let body = align(center, grid(columns: row.len(), column-gutter: 4mm, ..cells))
  block(width: 100%, breakable: false, sticky: true, spacing: 0.8em, body)
}

#let render-problem(problem) = {
  let header = {
    heading(level: entry-level, [#render-number(problem.number)#h(0.7em)#render-line(problem.title)])
    v(1mm)
  }
  let description = {
    render-text(problem.statement)
    render-inline-values((data.translations.given, problem.given), (data.translations.find, problem.unknowns))
  }
  let (side-questions, other-questions) = if problem.is_question_beside_figure {
    (problem.questions, ())
  } else { ((), problem.questions) }
  block(breakable: false, above: 8mm, below: 0pt, {
    header
    render-with-figure(description + side-questions.map(render-question).join(), problem.figure)
    if other-questions == () { render-answer-lines(problem.line_count) }
  })
  if other-questions != () {
    other-questions.map(render-question).join()
    v(0pt, weak: true)
    block(breakable: false, spacing: 0pt, render-answer-lines(problem.line_count))
  }
  if problem.solution_steps + problem.derived_steps != () {
    block(sticky: true, above: 1em, text(weight: "bold", data.translations.solution))
    render-illustrations(problem.illustrations)
    problem.derived_steps.map(render-derived-step).join()
    for (index, step) in problem.solution_steps.enumerate() {
      let alignment = if step.first().role == "formula" { horizon } else { top }
      let number = grid.cell(align: alignment, render-number(str(index + 1)))
      block(breakable: false, spacing: 0.8em, grid(columns: (9mm, 1fr), number, render-text(step)))
    }
  }
  render-value-list(data.translations.results, problem.results)
  // Fill the rest of the page with answer lines.
  if problem.should_fill_page {
    let answer-lines = layout(size => render-answer-lines(calc.floor(size.height / line-spacing)))
    block(height: 1fr, width: 100%, spacing: 0pt, answer-lines)
  }
}

#let render-static-slide(slide) = block(above: 6mm, sticky: slide.text == () and slide.figure == none, {
  if slide.has_heading { heading(level: entry-level, render-line(slide.title)) }
  if slide.text == () { align(center, render-figure(slide.figure, slide.figure_width_mm * 1mm)) }
  else { render-with-figure(render-text(slide.text), slide.figure, width: slide.figure_width_mm * 1mm) }
})

#let render-answer-table(answer-table) = block(above: 6mm, breakable: answer-table.rows.len() > 8, table(
  columns: (auto, ..answer-table.captions.map(_ => 38mm)),
  stroke: (x: none, y: 0.4pt + rule-color),
  inset: (x: 2mm, y: 2.2mm),
  fill: (_, row) => if row == 0 { rgb(data.theme.card) },
  table.header(..(data.translations.problem, ..answer-table.captions).map(text.with(weight: "bold"))),
  ..answer-table.rows.enumerate(start: 1).map(((number, cells)) => (
    render-number(str(number)), ..cells.map(lines => stack(spacing: 0.6em, ..lines.map(render-line))),
  )).flatten(),
))

#let render-version(version) = {
  [#metadata(version.caption) <version-start>]
  if version.caption != "" and (data.is_answer_key or data.title == "") {
    heading(version.caption)
  } else if version.caption != "" {
    grid(
      columns: (1fr, auto), column-gutter: 5mm, align: horizon,
      heading(data.title), text(13pt, accent-color, weight: "bold", version.caption),
    )
  } else if data.title != "" { heading(data.title) }
  if not data.is_answer_key {
    let (name, date) = data.translations
    block(above: 5mm, [#render-blank-field(name, 1fr) #h(5mm) #render-blank-field(date, 35mm)])
  }
  for entry in version.entries {
    if "number" in entry { render-problem(entry) } else { render-static-slide(entry) }
  }
  [#metadata(none) <version-end>]
}

#if data.answer_tables != () {
  heading(data.title)
  data.answer_tables.map(render-answer-table).join()
  pagebreak()
}
#data.versions.map(render-version).join(pagebreak(to: if data.is_answer_key { none } else { "odd" }))
