"""Boolean maps, true where paint is missing: read from files, or simulated."""
