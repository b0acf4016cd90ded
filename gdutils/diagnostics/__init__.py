"""Decide whether an answer passes, and explain why and where it is wrong."""
