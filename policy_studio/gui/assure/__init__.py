"""The Assure page: what the policy will do, before it is approved."""
