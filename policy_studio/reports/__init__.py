"""Make reports for people and for checkers: PDF, JSON, spreadsheets and the audit pack."""
