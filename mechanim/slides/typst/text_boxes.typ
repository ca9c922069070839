// The text boxes of slides. Each is measured, or rendered as one page for an equation's fallback image.

#import "paragraphs.typ": apply-fonts, fonts, render-line, render-paragraphs
#let data = json("/data.json")
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#show: body => apply-fonts(body, data.language)

#for text-box in data.boxes {
  let (paragraphs, colors, width, font_size, font) = text-box
  set text(font: (font, fonts.fallback), size: font_size * 1pt, fill: rgb(colors.text))
  let body = if width == none { render-line(paragraphs.first().spans, display: true) } else {
    block(width: width * 1pt, inset: (y: 0.15em), render-paragraphs(paragraphs, colors))
  }
  if data.should_render { page(body) } else {
    context metadata(measure(body).values().map(side => side.pt()))
  }
}
