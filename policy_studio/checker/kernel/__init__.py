"""All that is needed to check a lone certificate. The package above gives the reading order."""
