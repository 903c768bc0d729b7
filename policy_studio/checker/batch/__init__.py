"""What only a whole run needs: checking many records at a time, and that none was left out."""
