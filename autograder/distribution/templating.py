"""Read and render the templates for a new course, lab, kit or handout."""

from pathlib import Path

from jinja2 import StrictUndefined, Template


def read_template(name: str) -> str:
    """Return the text of the file `name` in the templates directory."""
    return (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")


def render_template(name: str, **values: object) -> str:
    """Return the Jinja2 template `name`, filled with `values`. Nothing is escaped."""
    jinja_template = Template(
        read_template(name), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return jinja_template.render(values)
