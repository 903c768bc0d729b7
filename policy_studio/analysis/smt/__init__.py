"""The lowered rules as formulas: the reasoner's meaning, over inputs that are left to the solver."""
