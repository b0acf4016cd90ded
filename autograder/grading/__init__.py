"""Grading of a whole class: selecting submissions, running workers and storing the results."""
