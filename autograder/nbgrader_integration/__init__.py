"""Patches and plugins that make nbgrader's commands and formgrader use gdlabs."""
