"""What only a whole run needs: checking many records at a time, and that none was left out.

- `rule_traces` checks the workings of a page of records. It reads the page with `page`, evaluates terms with
  `column_terms` and rules with `column_rules`, and hands the hard rows to `single_record`. `columns`, `truth_columns`
  and `ratios` make that quick, and change no result.
- `selection_completeness` checks that a selection leaves out no row of a large table.
- `event_invariants`, `run_accounts`, `run_invariants` and `partition_invariants` check what a log's entries must keep
  to among themselves.
"""
