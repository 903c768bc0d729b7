"""How a run's records and steps are packed into entries, and read back."""
