"""The SMT encoding: the reasoner's semantics as z3 formulas, over inputs that are left to the solver."""
