"""Matching the data to the policy: what each table holds, and what follows where a table or name fits nothing."""
