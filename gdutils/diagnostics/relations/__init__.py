"""Relate a wrong result to the expected one, and to the arguments of its call."""
