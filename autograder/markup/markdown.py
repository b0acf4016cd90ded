"""Render Markdown as sanitized HTML, with TeX as MathML so that browsers need no script."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html import escape, unescape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.markup.sanitization import build_image_url, sanitize_html
from gdutils.notebook.cells import normalize_text

MAX_TEX_LENGTH = 2000
_MACRO_DEFINITION = re.compile(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator)")
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(\w+)\*?\}")
# Maps environments that latex2mathml does not support to equivalents that it does.
_EQUIVALENT_ENVIRONMENTS = dict.fromkeys(
    ("align", "aligned", "flalign", "eqnarray"), "align*"
) | dict.fromkeys(("equation", "gather", "gathered", "multline"), "displaylines")
_BLOCK_PARSER = MarkdownIt("commonmark").disable(["inline", "html_block", "reference"])
_TOKEN = re.compile(
    r"""
    # Code, formulas, tags, link targets and escapes, where a backslash would be displayed.
    (?P<fence>`++|\$\$?+) .{1,2000}? (?P=fence)
    | \\\\[(\[] .{1,2000}? \\\\[)\]]
    | \\begin\{(?P<environment>\w+\*?)\} .{1,2000}? \\end\{(?P=environment)\}
    | <img\s[^<>]{1,500}> | https?://\S++ | \\.
    | (?P<operator>
        (?<=[\w)\]']) \*++ (?=[\w(\[]|[-.]\d)   # w*x, x**2
        | \b__ (?=[a-z]++__\b)                  # __init__
    )
    | (?P<subscript>\w\[[\w ,:+-]{1,40}\]) (?=\([\w ,]*+\))   # f[i](x)
    """,
    re.VERBOSE | re.DOTALL,
)
# Parsing some Markdown takes quadratic time, so longer text is displayed verbatim.
MAX_MARKDOWN_LENGTH = 20_000
_FORMATTING_TAG = re.compile(r"</?(?:b|i|u|em|strong|sub|sup|br|code) ?/?>", re.IGNORECASE)
_IMG_TAG = re.compile(
    r"""<img\s[^<>]{0,200}?\bsrc=["']([^"'<>]*)["'][^<>]{0,200}>""", re.IGNORECASE
)
_IMAGE_DATA_URL = re.compile(r"""(?<=[("'])data:(image/[\w+]{1,10});base64,([A-Za-z0-9+/=]+)""")
# Jupyter's delimiters have two backslashes, since Markdown reads `\(` as an escaped parenthesis.
_BRACKETED_MATH = re.compile(
    rf"\\\\\((?P<inline>.{{1,{MAX_TEX_LENGTH}}}?)\\\\\)|\\\\\[(?P<display>.{{1,{MAX_TEX_LENGTH}}}?)\\\\\]",
    re.DOTALL,
)


@lru_cache(maxsize=1024)
def _render_formula(tex: str, is_block: bool, keep_tex: bool) -> str:
    """Return unsanitized MathML for `tex`, or its source if it is invalid, too long or kept."""
    html = escape(tex)
    if not keep_tex:
        html = _convert_to_mathml(tex, is_block) or f'<code class="tex">{html}</code>'
    return f'<span class="{"formula display" if is_block else "formula"}">{html}</span>'


def _replace_environment(match: re.Match[str]) -> str:
    command, name = match.groups()
    return (
        rf"\{command}{{{_EQUIVALENT_ENVIRONMENTS[name]}}}"
        if name in _EQUIVALENT_ENVIRONMENTS
        else match[0]
    )


def _convert_to_mathml(tex: str, is_block: bool) -> str:
    from latex2mathml.converter import convert_to_element  # Slow to import; reports never need it.

    # Macros that call one another can expand without bound.
    if len(tex) > MAX_TEX_LENGTH or _MACRO_DEFINITION.search(tex):
        return ""
    tex = _ENVIRONMENT.sub(_replace_environment, tex)
    try:
        math = convert_to_element(tex, display="block" if is_block else "inline")
        for element in math.iter():
            if element.tag == "mi" and re.match(r"&$|\\[A-Za-z]", element.text or ""):
                return ""  # An unsupported command or environment.
            # The library's `convert` unescapes the whole document, turning \text{<b>} into a tag.
            element.text = element.text and unescape(element.text)
        return tostring(math, encoding="unicode")
    except Exception:  # Its errors share no base class, and deep nesting is a RecursionError.
        return ""


def escape_operators(text: str) -> str:
    """Return Markdown in which expressions such as `w*x + b*2` are displayed as typed.

    Emphasis around whole words, code and formulas keep their meaning.
    """
    lines = re.split(r"\r\n?|\n", text)
    for token in reversed(_BLOCK_PARSER.parse(text)):
        if token.type == "inline" and token.map:  # Code blocks have no inline token.
            start, end = token.map
            lines[start:end] = [_TOKEN.sub(_escape_token, "\n".join(lines[start:end]))]
    return "\n".join(lines)


def _escape_token(match: re.Match[str]) -> str:
    if match["operator"]:
        return "".join(f"\\{character}" for character in match["operator"])
    if match["subscript"]:
        return f"{match['subscript']}\\"  # The backslash escapes the parenthesis that follows.
    return match[0]


def render_markdown(
    text: str,
    attachments: Mapping[str, Any] | None = None,
    *,
    allow_html: bool = False,
    standalone: bool = False,
    keep_anchors: bool = False,
    keep_tex: bool = False,
) -> Markup:
    """Render Markdown as sanitized HTML, with formulas typeset and images embedded.

    `attachments` maps a name or a relative path to a MIME bundle. By default, all but a few HTML
    tags (such as <b>) are escaped, and asterisks in an expression such as w*x + b*2 are operators.
    `allow_html`, for an instructor's text, enables all safe tags instead. `standalone` removes
    relative links, for a page that is distributed without other files. `keep_anchors` keeps the
    `id` and `name` attributes that links refer to. `keep_tex` leaves each formula's TeX source in
    its <span class="formula">, for a page that typesets it.
    """
    images = dict(attachments or {})

    def attach_image(match: re.Match[str]) -> str:  # Colab stores images as data URLs.
        name = f"pasted-picture-{match.start()}"
        images[name] = {match[1]: match[2]}
        return f"attachment:{name}"

    text = _IMAGE_DATA_URL.sub(attach_image, normalize_text(text))
    if len(text) > MAX_MARKDOWN_LENGTH:
        return Markup("<pre>{}</pre>").format(text)
    if not allow_html:
        text = escape_operators(text)
    rendered_html = _create_parser(allow_html).render(
        text, {"images": images, "allow_html": allow_html, "keep_tex": keep_tex}
    )
    return sanitize_html(rendered_html, standalone, keep_anchors)


def render_message(text: str) -> Markup:
    """Render a diagnosis or remark. Only `code` spans are markup, since it may quote any text."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(normalize_text(text))))


@cache
def _create_parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    if not allow_html:  # A link reference can repeat a long URL thousands of times.
        parser.disable(["html_block", "reference"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False, double_inline=True)
    parser.use(amsmath_plugin)
    parser.inline.ruler.before("escape", "bracketed_math", _parse_bracketed_math)
    for token_type in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(token_type, _render_math_token)
    parser.add_render_rule("image", _render_image_token)
    parser.add_render_rule("html_inline", _render_html_token)
    parser.add_render_rule("html_block", _render_html_token)
    return parser


def _parse_bracketed_math(state: StateInline, silent: bool) -> bool:
    """Consume a `_BRACKETED_MATH` formula at `state.pos`, and return whether there is one."""
    match = _BRACKETED_MATH.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        token = state.push("math_inline" if match["inline"] else "math_inline_double", "math", 0)
        token.content = match["inline"] or match["display"]
    state.pos = match.end()
    return True


def _render_math_token(_: Any, tokens: Sequence[Token], i: int, options: Any, env: Any) -> str:
    is_block = tokens[i].type != "math_inline"
    return _render_formula(tokens[i].content.strip(), is_block, env["keep_tex"])


def _render_image_token(_: Any, tokens: Sequence[Token], i: int, options: Any, env: Any) -> str:
    return _render_image(str(tokens[i].attrs["src"]), tokens[i].content, env["images"])


def _render_html_token(_: Any, tokens: Sequence[Token], i: int, options: Any, env: Any) -> str:
    raw_html = tokens[i].content
    if env["allow_html"] or _FORMATTING_TAG.fullmatch(raw_html) or _IMG_TAG.fullmatch(raw_html):
        return _IMG_TAG.sub(
            lambda match: _render_image(unescape(match[1]), "", env["images"]), raw_html
        )
    return escape(raw_html)


def _render_image(source_url: str, description: str, images: dict[str, Any]) -> str:
    name = unquote(source_url).removeprefix("attachment:").removeprefix("./")
    if url := build_image_url(images.get(name)):
        images[name] = None  # Embed it only once, so that short text cannot make a huge page.
        return f'<img src="{url}" alt="{escape(description or "picture")}">'
    if source_url.startswith(("http://", "https://")):
        return f'<a href="{escape(source_url)}">[picture: {escape(description or source_url)}]</a>'
    return f"<em>[picture {'shown above' if name in images else 'missing'}: {escape(name)}]</em>"
