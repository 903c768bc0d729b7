"""The experiment on rules in English sets classifiers and retrieval beside the reasoner and its checker."""
