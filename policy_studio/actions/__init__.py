"""The use cases: one module for each thing that a user does, such as `ask`, `decide` or `export`.

Each returns plain data, which the command line and the window only format.
"""
