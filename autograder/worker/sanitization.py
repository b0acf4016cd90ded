"""Sanitize a student's Markdown and cell outputs, which formgrader displays without escaping."""

import re
from base64 import b64encode
from collections.abc import Collection
from typing import Any

import nh3

from gdutils.notebook.cells import normalize_text
from gdutils.notebook.limits import TRUNCATION_NOTICE

MAX_OUTPUTS = 50
COPIES_DIRECTORY = "handed-in"  # Beside an autograded notebook, with the student's files.
_SVG_MIME_TYPE = "image/svg+xml"  # Only shown in <img>, so it runs no script and fetches nothing.
_OUTPUT_MIME_TYPES = ("image/png", "image/jpeg", _SVG_MIME_TYPE)
IMAGE_MIME_TYPES = (*_OUTPUT_MIME_TYPES, "image/gif", "image/webp")
_HTML_TAGS = nh3.ALLOWED_TAGS - {"img", "area", "map"}
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_TAG = re.compile(r"<(?!/?(?:b|i|u|em|strong|sub|sup|br|code) ?/?>)(?=[A-Za-z/!?])")
_IMAGE = re.compile(r"!(?=\[(?:[^\[\]\n]{0,200}\]\(attachment:([\w.-]+)\))?)", re.ASCII)
_UNSAFE_LINK = re.compile(
    rf"\](?=\((?!https?://|attachment:|#|{COPIES_DIRECTORY}/\w[\w.-]*\))|:(?! ?https?://))",
    re.ASCII,
)
_UNSAFE_TEX = re.compile(r"\\(?=href|require|unicode|style|class|cssId|mmlToken)")
_ENTITY = re.compile(r"&(?=#|lt|LT|amp|AMP|bsol)")


def sanitize_markdown(text: str, attachment_names: Collection[str] = ()) -> str:
    """Return `text` with unsafe tags, links, images and TeX commands disabled.

    An inserted space disables each, and leaves code and formulas such as `a<b` readable.
    """
    for pattern, replacement in (
        (_ENTITY, "& "),
        (_TAG, "< "),
        (_UNSAFE_LINK, "] "),
        (_UNSAFE_TEX, r"\\ "),
    ):
        text = pattern.sub(replacement, text)
    # Only attached images: any other causes a network request, or makes nbconvert raise.
    return _IMAGE.sub(lambda image: "!" if image[1] in attachment_names else "! ", text)


def sanitize_outputs(outputs: list[Any], remaining_bytes: int) -> list[dict[str, Any]]:
    """Return only the images, sanitized HTML and text of `outputs`, with the text truncated."""
    safe_outputs: list[dict[str, Any]] = []
    for output in outputs[:MAX_OUTPUTS]:
        if not isinstance(output, dict):
            continue
        bundle = output.get("data", output)
        data = _extract_images(bundle, _OUTPUT_MIME_TYPES)
        if not data and isinstance(bundle, dict) and remaining_bytes > 0:
            html = normalize_text(bundle.get("text/html"))
            text = normalize_text(bundle.get("text/plain", bundle.get("text"))).encode()
            if 0 < len(html.encode()) <= remaining_bytes:
                data = {"text/html": _UNSAFE_TEX.sub(r"\\ ", nh3.clean(html, tags=_HTML_TAGS))}
            elif text:
                content = text[:remaining_bytes].decode(errors="ignore")
                if len(text) > remaining_bytes:
                    content += TRUNCATION_NOTICE
                safe_outputs.append({"output_type": "stream", "name": "stdout", "text": content})
            remaining_bytes -= len(html.encode() if data else text)
        if data:
            safe_outputs.append({"output_type": "display_data", "data": data, "metadata": {}})
    return safe_outputs


def _extract_images(bundle: Any, mime_types: Collection[str]) -> dict[str, str]:
    """Return the valid images in `bundle`. SVG is text in an output, and base64 otherwise."""
    if not isinstance(bundle, dict):
        return {}
    images = {
        mime_type: normalize_text(bundle[mime_type])
        for mime_type in mime_types
        if mime_type in bundle
    }
    return {
        mime_type: data
        for mime_type, data in images.items()
        if _BASE64.fullmatch(data) or (mime_type == _SVG_MIME_TYPE and "<svg" in data)
    }


def sanitize_attachment(bundle: Any) -> dict[str, str]:
    """Return the valid images in the attachment `bundle`, encoded as base64."""
    return {
        mime_type: b64encode(data.encode()).decode() if "<" in data else data
        for mime_type, data in _extract_images(bundle, IMAGE_MIME_TYPES).items()
    }
