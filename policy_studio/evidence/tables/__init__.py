"""From a table's rows to records, the pairs of a relation, or a list of days."""
