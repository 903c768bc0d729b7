"""The everyday forms: other ways to write the strict language, for a sentence that has no strict reading."""
