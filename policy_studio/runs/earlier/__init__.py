"""Records that a policy's earlier runs logged, and that today's data no longer holds."""
