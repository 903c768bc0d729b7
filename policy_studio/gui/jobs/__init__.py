"""What the window runs in its child processes, and the plain data that comes back. No Qt here."""
