"""Small parts that several pages use. All of them show text as plain text."""
