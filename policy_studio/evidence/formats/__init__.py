"""Files of each format to grids of cells. Nothing here knows the policy."""
