"""Advise on what would settle an Unknown, and on what would change any other answer."""
