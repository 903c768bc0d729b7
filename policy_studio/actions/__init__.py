"""What a user does: lint, ask, decide, verify, replay, export. The command line and the window both call these."""
