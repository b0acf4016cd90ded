"""Render notebook content as safe HTML, for feedback, reports, the marking page and the site.

The resulting HTML runs no scripts and loads no external resources.
"""

from autograder.markup.code_cells import render_code, render_outputs
from autograder.markup.markdown import render_markdown, render_message
from autograder.markup.templating import create_environment

__all__ = [
    "create_environment",
    "render_code",
    "render_markdown",
    "render_message",
    "render_outputs",
]
