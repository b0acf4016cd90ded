"""Parse and repair notebooks, without running their code."""
