"""What an editor asks of a text: what may come next, what a sentence means, and where a term is used."""
