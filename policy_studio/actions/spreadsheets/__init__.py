"""The tables that use cases read and write, apart from the case data."""
