"""Propositional entailment: a recurrent network beside the solver that proves guarantees."""
