"""Sanitize HTML against an allowlist, and embed images as data URLs."""

import re
from base64 import b64encode
from functools import cache
from typing import Any

import nh3
from markupsafe import Markup

from gdutils.notebook.cells import normalize_text

_SVG = "image/svg+xml"  # In an <img>, SVG cannot run scripts or load resources.
_IMAGE_MIME_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", _SVG)
_EXTERNAL_URL_PREFIXES = ("http://", "https://", "mailto:")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")
_MATH_TAGS = {
    *("math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot"),
    *("mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext"),
    *("mtr", "munder", "munderover"),
}
_MATH_ATTRIBUTES = {
    *("accent", "columnalign", "depth", "display", "displaystyle", "fence", "form", "height"),
    *("largeop", "linethickness", "lspace", "mathcolor", "mathvariant", "maxsize", "minsize"),
    *("movablelimits", "notation", "rspace", "scriptlevel", "stretchy", "width"),
}


def sanitize_html(html: str, standalone: bool = False, keep_anchors: bool = False) -> Markup:
    """Remove unsafe markup, and relative links too if the page is `standalone`."""
    return Markup(_create_cleaner(standalone, keep_anchors).clean(html))


@cache
def _create_cleaner(standalone: bool, keep_anchors: bool) -> nh3.Cleaner:
    def filter_attribute(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":  # Only embedded images are allowed.
            return value if value.startswith("data:image/") else None
        if attribute == "href" and not value.startswith(_EXTERNAL_URL_PREFIXES):
            return None if standalone or ":" in value.partition("/")[0] else value
        return value

    attributes = nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES)
    if keep_anchors:  # Link targets, such as <a name="data"> and <h2 id="data">.
        attributes |= {"*": {"id"}, "a": attributes["a"] | {"name"}}
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS - {"area", "map"} | {"tfoot"} | _MATH_TAGS,
        attributes=attributes,
        allowed_classes={"span": {"formula", "display"}, "code": {"tex"}},
        attribute_filter=filter_attribute,
        url_schemes={"data", "http", "https", "mailto"},
    )


def build_image_url(bundle: Any) -> str:
    """Return the image in the MIME `bundle` as a data URL, or "" if there is none."""
    for mime_type in _IMAGE_MIME_TYPES if isinstance(bundle, dict) else ():
        content = normalize_text(bundle.get(mime_type))
        if mime_type == _SVG and "<" in content:  # Outputs hold it as text, attachments as base64.
            content = b64encode(content.encode()).decode()
        content = "".join(content.split())
        if _BASE64.fullmatch(content):
            return f"data:{mime_type};base64,{content}"
    return ""
