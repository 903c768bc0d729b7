"""From text to parse trees."""
