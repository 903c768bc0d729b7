"""The command line, which only formats what `actions` returns. Each command has a module of its own name."""
