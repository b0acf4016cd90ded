"""Embed the images, and link the files, that a student's Markdown cells refer to."""

import mimetypes
import re
import textwrap
from base64 import b64encode
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from autograder.worker.sanitization import (
    COPIES_DIRECTORY,
    IMAGE_MIME_TYPES,
    sanitize_attachment,
    sanitize_markdown,
)

_MAX_MARKDOWN_LENGTH = 100_000
MAX_COPIES = 20
# A browser runs no script in these. Formgrader serves files from its own origin, so any other file
# gets the extension .txt.
_SAFE_EXTENSION = re.compile(
    r"\.(pdf|png|jpe?g|gif|webp|heic|tiff?|txt|csv|docx?|xlsx?|pptx?|od[tsp]|rtf|zip|7z|mp4)$", re.I
)
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]\n]{0,200}\]\(((?:[^()\n]|\([^()\n]{0,20}\))++)\)")
_IMAGE_TAG = re.compile(r"""<img\s[^<>]{0,200}?\bsrc=["']([^"'<>()]*)["'][^<>]{0,200}>""", re.I)
_FILE_LINK = re.compile(r"\]\((?!https?://|attachment:|#)((?:[^()\n]|\([^()\n]{0,20}\)){1,200})\)")


class AttachmentCollector:
    """Render the Markdown cells of one notebook, within shared limits on images and text.

    `copies` collects the files that an instructor may want to open: `documents`, and any file that
    a cell links to. Its keys are paths under which the files are safe to open.
    """

    def __init__(
        self, files: Mapping[str, bytes], documents: Collection[str], max_image_bytes: int
    ) -> None:
        self.files, self.documents = files, list(documents)
        self.remaining_image_bytes = max_image_bytes
        self.remaining_text_length = _MAX_MARKDOWN_LENGTH
        self.copies: dict[str, bytes] = {}
        self._embedded_names: set[str] = set()

    def render_file_links(self) -> str:
        """Return Markdown links to all of `copies`. Call it after the last cell is rendered."""
        for name in self.documents:
            if name not in self._embedded_names and len(self.copies) < MAX_COPIES:
                self._add_copy(name)
        links = ", ".join(f"[{PurePosixPath(path).name}]({path})" for path in self.copies)
        return f"**Also handed in:** {links}" if links else ""

    def render_markdown_cell(self, source: str, attachments: dict[str, Any]) -> dict[str, Any]:
        """Return a cell's sanitized source and attachments, with its images embedded."""
        embedded_images: dict[str, Any] = {}

        def embed_image(match: re.Match[str]) -> str:
            bundle = self._load_image(match[1], attachments)
            self.remaining_image_bytes -= sum(map(len, bundle.values()))
            if not bundle or self.remaining_image_bytes < 0:
                return f"! {match[0][1:]}"
            name = f"picture-{len(embedded_images)}"
            embedded_images[name] = bundle
            return f"![picture](attachment:{name})"

        text = _MARKDOWN_IMAGE.sub(embed_image, _IMAGE_TAG.sub(r"![picture](\1)", source))
        text = _FILE_LINK.sub(self._rewrite_link, text)
        for name in self.documents[:MAX_COPIES]:  # Such as "See working.pdf."
            if name in self._embedded_names or PurePosixPath(name).name not in source:
                continue
            path = self._add_copy(name)
            if path not in text:
                text += f"\n\n[{PurePosixPath(path).name}]({path})"
        text = sanitize_markdown(text, embedded_images)
        if len(text) > min(self.remaining_text_length, _MAX_MARKDOWN_LENGTH // 10):
            text = textwrap.indent(text, "    ")  # Rendering Markdown can take quadratic time.
        else:
            self.remaining_text_length -= len(text)
        return {"source": text, "attachments": embedded_images}

    def _rewrite_link(self, link: re.Match[str]) -> str:
        name = self._resolve_link(link[1])
        if name and len(self.copies) < MAX_COPIES:
            return f"]({self._add_copy(name)})"
        if not name and _SAFE_EXTENSION.search(link[1]):
            return f"] ({link[1]}, which was not handed in)"
        return link[0]

    def _resolve_link(self, target: str) -> str:
        """Return the file at `target` or, since an LMS flattens paths, one with its base name."""
        target = unquote(re.sub(r"""#.*| ["'].*""", "", target).strip("<> ")).removeprefix("./")
        if target in self.files:
            return target
        target = re.split(r"[/\\]", target)[-1].casefold()
        matches = (name for name in self.documents if PurePosixPath(name).name.casefold() == target)
        return next(matches, "")

    def _add_copy(self, name: str) -> str:
        """Add a file to `copies` and return its path, which is the same for every notebook."""
        content = self.files[name]
        safe_name = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[-100:].lstrip(".-")
        if safe_name != name:  # Keep distinct names from colliding.
            safe_name = f"{sha256(content).hexdigest()[:4]}-{safe_name}"
        suffix = "" if _SAFE_EXTENSION.search(safe_name) else ".txt"
        path = f"{COPIES_DIRECTORY}/{safe_name}{suffix}"
        self.copies[path] = content
        return path

    def _load_image(self, target: str, attachments: dict[str, Any]) -> dict[str, str]:
        """Return the MIME bundle of an attachment, a data URL (Colab) or a submitted file."""
        url = unquote(target.strip("<> "))
        if url.startswith("attachment:"):
            return sanitize_attachment(attachments.get(url.removeprefix("attachment:")))
        if data_url := re.fullmatch(r"data:([\w/+]+);base64,(.*)", url):
            return sanitize_attachment({data_url[1]: data_url[2]})
        name = self._resolve_link(target[:300])
        mime_type = mimetypes.guess_type(name)[0]
        if (
            mime_type not in IMAGE_MIME_TYPES
            or len(self.files[name]) * 4 / 3 > self.remaining_image_bytes
        ):
            return {}
        self._embedded_names.add(name)
        return sanitize_attachment({mime_type: b64encode(self.files[name]).decode()})
