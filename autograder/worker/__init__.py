"""Grading of one submission.

The package imports nothing from the course, so containers and Gradescope can run it on its own.
"""
