"""Reading spreadsheets and files of facts into records, each with its file and row.

`loading.load_data` runs these stages. Nothing in doubt becomes a value: its row is refused, with a `DataProblem`.

    paths
      |  sources          finds the files, and reads and hashes each once
    bytes                 (`content`)
      |  formats/         decodes CSV, JSON and workbooks; a file of facts goes to the language's parser instead
    grids                 (`grids`, `rows`): cells that have no meaning yet
      |  matching/        finds the kind, relation or list of days that each holds, by the names in `schema`
      |  layout/          finds its headings, and tells records from totals, notes and broken rows
    bodies
      |  cells/           reads each column as its declared type
      |  tables/          makes records, pairs and days of the rows, and refuses the bad ones
      |  record_builder   joins the records of all files
    Data                  (`model`): the evidence, and an account of every file and row

Imports run one way, from left to right:

    loading > matching > tables > layout, sources, record_builder > schema, formats > cells > the other modules

Those others are what the stages share. `options` has the user's settings, `files` and `decoding` read and write files,
`spill` holds what is too large for memory, `pictures` shows a value in its number format, and `names` compares names.
"""
