"""Run a saved notebook in a subprocess, for both pytest and the grader."""
