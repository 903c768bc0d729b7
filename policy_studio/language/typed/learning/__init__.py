"""The first passes, which learn the vocabulary from the declarations and the conclusions before any rule is parsed."""
