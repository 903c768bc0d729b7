"""From parse trees to rules: the part that both dialects share."""
