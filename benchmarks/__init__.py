"""Benchmarks of speed against stock nbgrader, and of grading and diagnosis accuracy."""
