"""Embed image files in a handout's Markdown as data URLs, and restore their paths for grading.

A comment records each replaced path. Without `restore_image_paths`, a cell with an embedded image
would differ from the released one, and count as text that the student wrote.
"""

import re
from base64 import b64encode
from collections.abc import Mapping
from posixpath import normpath, splitext
from urllib.parse import quote, unquote
from zlib import crc32

_SUBTYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_SUBTYPES[".svg"] = "svg+xml"
_CODE_OR_IMAGE = r"""(?isx)
    (?P<fence>`++) .*? (?P=fence)
    | (?P<prefix> !\[ (?:[^\[\]]|\[[^\[\]]*\])* \]\(\s* <? | <img\s[^<>]*?\bsrc\s*=\s* ["']?
                | (?m:^)[ ]{0,3}\[[^\]\n]+\]:[ ]* )
      (?P<path> (?<=<)[^<>\n]+ | (?<=")[^"\n]+ | (?<=')[^'\n]+ | (?:[^\s()<>]|\([^\s()]*\))+ )
"""
_COMMENT_PREFIX = "<!-- gdlabs-image "
_COMMENT = rf"\n?\n?{_COMMENT_PREFIX}(\d+) (\S+) -->"
_DATA_URL = r"data:image/[\w+]+;base64,[A-Za-z0-9+/=]*"


def embed_images(source: str, files: Mapping[str, bytes]) -> str:
    """Return the Markdown `source` with a data URL for each image that is in `files`."""
    comments = []

    def embed_image(match: re.Match[str]) -> str:
        name = normpath(re.split("[?#]", unquote(match["path"] or ""))[0])
        subtype = _SUBTYPES.get(splitext(name)[1].lower())
        if not subtype or name not in files:
            return match[0]
        url = f"data:image/{subtype};base64,{b64encode(files[name]).decode()}"
        comments.append(f"\n\n{_COMMENT_PREFIX}{crc32(url.encode())} {quote(match['path'])} -->")
        return match["prefix"] + url

    return re.sub(_CODE_OR_IMAGE, embed_image, source) + "".join(comments)


def restore_image_paths(source: str) -> str:
    """Return `source` as it was before `embed_images`. Images that a student pasted remain."""
    if _COMMENT_PREFIX not in source:
        return source
    paths_by_checksum: dict[str, list[str]] = {}
    for checksum, path in reversed(re.findall(_COMMENT, source)):
        paths_by_checksum.setdefault(checksum, []).append(unquote(path))

    def restore_path(match: re.Match[str]) -> str:
        paths = paths_by_checksum.get(str(crc32(match[0].encode())))
        return paths.pop() if paths else match[0]

    return re.sub(_DATA_URL, restore_path, re.sub(_COMMENT, "", source))
