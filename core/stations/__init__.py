"""Which rows are the same station: merging, matching by name, and joining."""
