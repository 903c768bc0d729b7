"""What a user does with a log: read, show, change, recover and verify it."""
