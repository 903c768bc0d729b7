// The layout of every PDF report. All words arrive as data, so no user's text is ever read as markup.
// A part's `text` must be set whole and in order, with no words added: `verify` reads it back.

#let document-data = json(bytes(sys.inputs.document))

#let ink = rgb("#1b2430")
#let muted = rgb("#566170")
#let accent = rgb("#1f4e79")
#let hairline = 0.5pt + rgb("#d3d9e0")
#let wash = rgb("#f3f5f8")
#let colours = (
  holds: rgb("#1d7a46"),
  fails: rgb("#b3352c"),
  unknown: rgb("#9a6400"),
  conflict: rgb("#7340a3"),
  value: accent,
  note: rgb("#7b8694"),
)

// Symbols are drawn, so that they need no font and add nothing to the text.
#let symbol(status, size: 9pt) = box(width: size, height: size, baseline: 12%, {
  let pen = (paint: white, thickness: size / 8, cap: "round", join: "round")
  let at(x, y) = (x * size / 100, y * size / 100)
  let draw(first, ..rest) = place(curve(
    stroke: pen,
    curve.move(at(..first)),
    ..rest.pos().map(point => curve.line(at(..point))),
  ))
  place(circle(radius: size / 2, fill: colours.at(status)))
  if status == "holds" {
    draw((27, 52), (44, 68), (73, 34))
  } else if status == "fails" {
    draw((33, 33), (67, 67))
    draw((67, 33), (33, 67))
  } else if status == "unknown" {
    place(curve(
      stroke: pen,
      curve.move(at(35, 38)),
      curve.cubic(at(36, 18), at(66, 18), at(65, 38)),
      curve.cubic(at(64, 49), at(50, 48), at(50, 59)),
    ))
    draw((50, 76), (50, 77))
  } else if status == "note" {
    draw((32, 50), (68, 50))
  } else {
    draw((28, 39), (72, 39))
    draw((28, 61), (72, 61))
    if status == "conflict" { draw((60, 23), (40, 77)) }
  }
})

#let label-text(words) = text(size: 8pt, weight: "bold", fill: muted, tracking: 0.3pt, words)
#let aside(words) = text(size: 8.5pt, fill: muted, words)
#let is-short(words) = words.len() < 600
#let ruled(..arguments) = grid(stroke: (bottom: hairline), ..arguments)

#let bullets(sentences, gap) = for words in sentences {
  block(above: gap, grid(
    columns: (11pt, 1fr),
    box(baseline: -2pt, inset: (top: 2pt), square(size: 3pt, fill: accent)), words,
  ))
}

// A list has a column for the person who gave an answer only where some case needs one.
#let row-columns(cells) = if cells.len() == 4 { (14mm, 47mm, 23mm, 84mm) } else { (14mm, 38mm, 26mm, 25mm, 65mm) }
#let column-heads(names) = grid(
  columns: row-columns(names),
  inset: (y: 4pt, right: 6pt),
  stroke: (bottom: 0.8pt + accent),
  ..names.map(label-text),
)

#let quoted((words, rows), citation) = block(
  above: 8pt,
  width: 100%,
  breakable: not is-short(words + citation + rows.flatten().join()) or rows.len() > 20,
  fill: wash,
  stroke: (left: 1.5pt + accent),
  inset: (x: 8pt, y: 7pt),
  {
    text(size: 9pt, style: "italic", words)
    for (at, row) in rows.enumerate() {
      set text(size: 8pt, weight: if at == 0 { "bold" } else { "regular" })
      block(above: if at == 0 { 6pt } else { 0pt }, below: 0pt, breakable: false, ruled(
        columns: (1fr,) * row.len(),
        inset: (y: 4pt, right: 4pt),
        ..row,
      ))
    }
    if citation != "" { block(above: 7pt, aside(citation)) }
  },
)

#let proof-lines(lines, marks) = for ((words, references), (depth, status)) in lines.zip(marks) {
  block(above: 7pt, inset: (left: calc.min(depth, 8) * 12pt), grid(
    columns: (12pt, 1fr),
    symbol(status, size: 7.5pt), text(size: 9pt, [#words #aside(references)]),
  ))
}

#let proof-step(part) = {
  let (number, claim, how, quotation, citation, details) = part.text
  let (routine, lines) = part.marks
  set text(fill: muted, size: 8.5pt) if routine
  let body = {
    block(sticky: details.len() > 0 or citation != "", {
      text(weight: if routine or part.kind == "given" { "regular" } else { "bold" }, claim)
      h(0.5em, weak: true)
      [ ]
      aside(how)
    })
    if quotation.first() != "" or citation != "" { quoted(quotation, citation) }
    proof-lines(details, lines)
  }
  block(
    above: 0pt,
    below: 0pt,
    breakable: details.len() > 8 or not is-short(part.text.flatten().join()),
    width: 100%,
    stroke: (bottom: hairline),
    inset: (y: 7pt),
    grid(
      columns: (30pt, 1fr),
      text(weight: "bold", fill: if routine { muted } else { accent }, number), body,
    ),
  )
}

#let chart(part) = block(breakable: part.text.first().len() > 600, above: 16pt, {
  let (title, total, legend) = part.text
  [#text(weight: "bold", title) #h(1fr) #aside(total)]
  block(above: 7pt, below: 8pt, radius: 2pt, clip: true, grid(
    // Even a single case in ten thousand stays visible.
    columns: part.marks.map(((_, share)) => calc.max(share, 6) * 1fr),
    rows: 16pt,
    column-gutter: 1pt,
    ..part.marks.map(((status, _)) => rect(width: 100%, height: 100%, fill: colours.at(status))),
  ))
  for ((name, count, share), (status, _)) in legend.zip(part.marks) {
    box(text(size: 9pt)[#symbol(status) #name #text(weight: "bold", count) #aside(share)])
    h(14pt)
  }
})

#let layouts = (
  masthead: part => {
    let (title, subtitle, maker) = part.text
    block(width: 100%, below: 16pt, inset: (bottom: 10pt), stroke: (bottom: 1.5pt + accent), grid(
      columns: (1fr, auto),
      column-gutter: 12pt,
      align: (left, right + top),
      [#heading(level: 1, title) #text(size: 10.5pt, fill: muted, subtitle)], label-text(maker),
    ))
  },
  heading: part => heading(level: 2, part.text),
  subheading: part => block(above: 14pt, sticky: true, text(weight: "bold", part.text)),
  paragraph: part => par(part.text),
  remark: part => block(above: 10pt, below: 10pt, aside(part.text)),
  answer: part => {
    let (question-label, question, answer-label, answer, gloss) = part.text
    let colour = colours.at(part.marks)
    block(width: 100%, fill: colour.lighten(94%), stroke: (left: 3pt + colour), inset: (x: 15pt, y: 15pt), {
      block(below: 9pt, label-text(question-label))
      text(size: if question.len() < 120 { 15pt } else { 11pt }, question)
      block(above: 16pt, below: 8pt, sticky: true, label-text(answer-label))
      let size = if answer.len() < 40 { 21pt } else { 11pt }
      [#symbol(part.marks, size: size * 0.9) #h(4pt) #text(size: size, weight: "bold", fill: colour, answer)]
      [#h(8pt) #text(fill: muted, gloss)]
    })
  },
  "own answer": part => {
    let (label, answer, gloss) = part.text
    let colour = colours.at(part.marks)
    block(above: 14pt, width: 100%, fill: wash, inset: (x: 15pt, y: 10pt), {
      block(below: 8pt, sticky: true, label-text(label))
      [#symbol(part.marks) #h(2pt) #text(weight: "bold", fill: colour, answer) #h(6pt) #text(fill: muted, gloss)]
    })
  },
  sentences: part => bullets(part.text, 10pt),
  // The next three are those of a notice, which must fit on one page.
  outcome: part => {
    let (question, answer) = part.text
    let colour = colours.at(part.marks)
    let size = if answer.len() < 40 { 18pt } else { 11pt }
    block(width: 100%, fill: colour.lighten(94%), stroke: (left: 3pt + colour), inset: 13pt, {
      block(below: 12pt, text(size: if question.len() < 120 { 14pt } else { 11pt }, question))
      [#symbol(part.marks, size: size * 0.9) #h(4pt) #text(size: size, weight: "bold", fill: colour, answer)]
    })
  },
  points: part => bullets(part.text, 8pt),
  fields: part => block(above: 6pt, grid(
    columns: (1fr, 1fr),
    column-gutter: 14pt,
    inset: (y: 4.5pt),
    stroke: (bottom: hairline),
    ..part.text.map(((name, value)) => text(size: 9pt)[#name #h(1fr) #text(weight: "bold", value)]),
  )),
  checks: part => ruled(
    columns: (15pt, 27mm, 1fr),
    inset: (y: 6.5pt),
    ..part.text.zip(part.marks).map((((name, words), status)) => (
      symbol(status), text(size: 9pt, weight: "bold", name), text(size: 9pt, words),
    )).flatten(),
  ),
  particulars: part => ruled(
    columns: (34mm, 1fr),
    inset: (y: 6.5pt),
    ..part.text.map(((name, words, digest)) => (
      aside(name),
      {
        text(size: 9pt, words)
        if digest != "" { block(above: 5pt, text(font: "DejaVu Sans Mono", size: 8pt, digest)) }
      },
    )).flatten(),
  ),
  facts: part => for (statement, value, source) in part.text {
    set text(size: 9pt)
    block(spacing: 0pt, breakable: not is-short(statement + value + source), width: 100%, ruled(
      ..if is-short(statement + value + source) { (columns: (5fr, 2.6fr, 3fr)) } else { (columns: 1fr) },
      inset: (y: 5.5pt, right: 6pt),
      statement, text(weight: "bold", value), aside(source),
    ))
  },
  lines: part => proof-lines(part.text, part.marks),
  quotation: part => quoted(..part.text),
  step: proof-step,
  given: proof-step,
  chart: chart,
  // A row is a stack and has no symbol, since a grid takes twice as long to set, and a drawing as long again.
  rows: part => {
    set text(size: 8pt)
    set par(leading: 0.55em)
    let widths = row-columns(part.text.first()).map(width => width - 6pt)
    for (cells, status) in part.text.zip(part.marks) {
      let (number, question, answer, ..rest) = cells
      let answer = text(size: if answer.len() > 14 { 6pt } else { 8pt }, weight: "bold", fill: colours.at(status), answer)
      let cells = (text(fill: muted, number), question, answer, ..rest)
      block(spacing: 0pt, width: 100%, breakable: false, inset: (y: 4pt), stroke: (bottom: hairline), stack(
        dir: ltr,
        spacing: 6pt,
        ..cells.zip(widths).map(((cell, width)) => block(width: width, cell)),
      ))
    }
  },
  // These empty pages hold the place of a list that is set apart.
  room: part => ((block(height: 1pt),) * part.marks).join(colbreak()),
)

#set document(title: document-data.title, author: "Policy Studio")
#set text(font: document-data.fonts, size: 10pt, fill: ink, lang: "en", ligatures: false, hyphenate: false)
#set par(leading: 0.68em, spacing: 0.95em, linebreaks: "simple")
#show heading.where(level: 1): it => block(below: 9pt, text(size: 21pt, fill: accent, it.body))
#show heading.where(level: 2): it => block(above: 22pt, below: 10pt, sticky: true, text(size: 12pt, fill: accent, it.body))

#if "attachment" in sys.inputs {
  pdf.attach(
    "report.json",
    bytes(sys.inputs.attachment),
    relationship: "source",
    mime-type: "application/json",
    description: "The certificate and its receipt",
  )
}

#for section in document-data.sections {
  page(
    paper: "a4",
    margin: (x: 21mm, top: if section.columns.len() > 0 { 25mm } else { 20mm }, bottom: 22mm),
    header: if section.columns.len() > 0 { column-heads(section.columns) },
    header-ascent: 0pt,
    footer: if section.footer != none { context text(size: 7.5pt, fill: muted)[
      #section.footer #h(1fr) Page #here().page() of #counter(page).final().first()
    ] },
    for part in section.parts { layouts.at(part.kind)(part) },
  )
}
