"""Questions on rules in English: classifiers and retrieval beside the reasoner and its checker."""
