"""Gradescope support: `bundle` writes the zip file, and `run` grades inside its container."""
