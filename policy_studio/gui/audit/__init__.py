"""The Audit page, and the page for a report that is opened."""
