"""What would settle an Unknown, and what would change any other answer."""
