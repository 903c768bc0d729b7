// The lab report's layout. All words arrive as data, so no name of a user's file is read as markup.

#let blocks = json(bytes(sys.inputs.blocks))
#let muted = rgb("#566170")
#let accent = rgb("#1f4e79")

#set document(title: sys.inputs.title)
#set page(paper: "a4", margin: (x: 18mm, y: 18mm), numbering: "1 of 1")
#set text(font: ("Noto Sans", "New Computer Modern Math"), size: 9.5pt, fill: rgb("#1b2430"))
#show heading: set text(fill: accent, size: 13pt)
#show heading: set block(above: 1.6em, below: 0.9em)

#text(size: 19pt, weight: "bold", fill: accent, sys.inputs.title)

#for part in blocks {
  if part.kind == "SectionHeading" {
    heading(part.text)
  } else if part.kind == "Paragraph" {
    par(part.text)
  } else if part.kind == "Charts" {
    image(bytes(part.svg), format: "svg", width: 100%, alt: part.text)
  } else {
    block(breakable: false, above: 1.4em, below: 1.4em, {
      strong(part.title)
      set text(size: 8.5pt)
      block(above: 0.6em, below: 0.7em, table(
        columns: (auto,) + (1fr,) * (part.columns.len() - 1),
        align: (x, y) => bottom + if x == 0 { left } else { right },
        stroke: (x, y) => (bottom: 0.5pt + rgb("#d3d9e0")),
        fill: (x, y) => if y == 0 { rgb("#f3f5f8") },
        inset: (x: 5pt, y: 4pt),
        table.header(..part.columns.map(strong)),
        ..part.rows.flatten(),
      ))
      text(fill: muted, part.note)
    })
  }
}
