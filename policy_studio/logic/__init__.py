"""Rules, terms, values and records as immutable data, which all other packages but the checker share."""
