"""Static analysis of source code, without running it."""
