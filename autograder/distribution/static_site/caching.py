"""Keep browsers from using stale files of the site, on a host that sends no cache headers."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path


def read_script(name: str) -> bytes:
    """Return the script `name` from this package's `static` directory, with LF line endings."""
    return (Path(__file__).with_name("static") / name).read_text("utf-8").encode()


def compute_version(content: bytes) -> str:
    """Return a short digest of `content`, for use in a URL or a file name."""
    return sha256(content).hexdigest()[:16]


def add_reload_script(page: bytes) -> bytes:
    """Return the HTML `page` with a script that reloads it when the host has another version."""
    script = read_script("reload.js")
    start_tag = f'<script data-version="{compute_version(page + script)}">'.encode()
    return page.replace(b"</head>", start_tag + script + b"</script>\n</head>", 1)


def get_reload_script_hash() -> str:
    """Return the source expression with which a Content Security Policy allows that script."""
    return f"sha256-{b64encode(sha256(read_script('reload.js')).digest()).decode()}"
