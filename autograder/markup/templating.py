"""Create the Jinja environment that all HTML pages use."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from autograder.markup.code_cells import render_code, render_outputs
from autograder.markup.markdown import render_markdown, render_message
from autograder.utils.text import format_full_name, replace_control_characters


def create_environment(package: str) -> Environment:
    """Return an environment for the `templates` of `package`, plus base.html and base.css."""
    jinja_environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("autograder.markup")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja_environment.filters |= {
        "code": render_code,
        "full_name": format_full_name,
        "markdown": render_markdown,
        "number": lambda value: f"{round(value, 2) + 0:g}",
        "outputs": render_outputs,
        "sentence": render_message,
        "printable": replace_control_characters,
    }
    return jinja_environment
