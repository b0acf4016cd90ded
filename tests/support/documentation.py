"""Read the commands and examples in the manual."""

import re
import shlex

from autograder.utils.paths import PACKAGE_DIRECTORY

CHECKOUT = PACKAGE_DIRECTORY.parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def read_code_blocks(page, language):
    text = next(path for path in PAGES if path.name == page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def read_shell_commands(page):
    """Return the page's shell commands, except those for setup and for JupyterLab."""
    lines = [
        shlex.split(line, comments=True)
        for block in read_code_blocks(page, "sh")
        for line in block.splitlines()
    ]
    excluded_prefixes = (
        "python -m venv",
        "python3 -m venv",
        "source",
        "pip install",
        "jupyter lab",
    )
    return [
        arguments for arguments in lines if not " ".join(arguments).startswith(excluded_prefixes)
    ]
