"""Gradebook storage, and the results, late penalties and statuses that are derived from it."""
