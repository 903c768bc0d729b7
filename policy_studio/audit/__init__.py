"""The tamper-evident log. `docs/log.md` gives its format."""
