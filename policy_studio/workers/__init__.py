"""Child processes that run what they are handed, report progress and can be ended at once. No Qt here."""
