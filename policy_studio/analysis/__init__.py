"""What a policy will do: what would settle or change an answer, its faults, and the effect of an edit."""
