"""The experiment on propositional entailment sets a recurrent network beside the solver that proves guarantees."""
