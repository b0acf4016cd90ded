"""Patterns for NumPy's errors about shapes that do not fit, in each of their wordings."""

MISALIGNED = "mismatch in its core dimension|not aligned"
NO_BROADCAST = "broadcast"
