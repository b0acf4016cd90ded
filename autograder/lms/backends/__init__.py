"""One module for each LMS, each of which defines `BACKEND`. They are listed in registry.py."""
