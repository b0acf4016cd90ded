"""Parse HTML, and check that it contains no active content."""

import re

from bs4 import BeautifulSoup

ACTIVE_CONTENT = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<img src="https://example.org/a.png">',
    "![a](https://example.org/a.png)",
    "[a](javascript:alert(1))",
    '<a href=" data:text/html,x">a</a>',
    r"$\text{<script>alert(1)</script>}$",
    r"$\text{&lt;img src=x onerror=alert(1)&gt;}$",
    r"$\href{javascript:alert(1)}{x}$",
    r"$\style{background:url(https://example.org)}{x}$",
    "<style>body{display:none}</style>",
    '<svg onload="alert(1)">',
    "</div></body><iframe>",
]


def parse_html(html):
    return BeautifulSoup(html, "html.parser")


def assert_harmless(html):
    """Assert that `html` has no script, style, event handler or external resource."""
    for tag in parse_html(html).find_all():
        assert tag.name not in ("script", "style", "iframe", "svg", "link", "form"), html
        assert not [name for name in tag.attrs if name.startswith("on")], html
        assert re.fullmatch(r"(--depth:\d+)?", tag.get("style", "")), html
        assert tag.get("src", "data:image/").startswith("data:image/"), html
        assert not tag.get("href", "").strip().startswith(("javascript", "data")), html
