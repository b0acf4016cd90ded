"""Locate a fault by aligning a wrong answer with passing ones. Only the grader uses this."""
