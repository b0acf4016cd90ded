"""Write files atomically, list directories and create reproducible zip archives.

A crash or a full disk leaves the existing files intact. Archives have no timestamps, so the same
files always give the same bytes.
"""

import io
import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from autograder.utils.errors import UserError
from gdutils.directories import walk_directory


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to a temporary file, and then rename it to `path`."""
    write_files_atomically({path: content})


def write_files_atomically(files: Mapping[Path, bytes | Path]) -> None:
    """Write all `files` before replacing any. A Path as content is copied, with its mode."""
    temporary_paths = {path: path.with_name(f".{path.name}.partial") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copy(content, temporary_paths[path])
            else:
                temporary_paths[path].write_bytes(content)
        for path in files:
            temporary_paths[path].replace(path)
    except BaseException:
        for path in temporary_paths.values():
            if path.is_file():
                path.unlink()
        raise


def read_mapping(path: Path, remedy: str) -> dict[str, Any]:
    """Return the JSON object in `path`, or {} if it is missing. `remedy` ends the error message."""
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise UserError(f"{path} is damaged. {remedy}.") from None


def write_mapping(path: Path, mapping: Mapping[str, Any]) -> None:
    """Write `mapping` to `path` atomically, as JSON with sorted keys."""
    write_atomically(path, json.dumps(mapping, indent=1, sort_keys=True).encode())


def list_files(directory: Path) -> dict[str, Path]:
    """Return the files under `directory` by relative name, without caches and checkpoints."""
    excluded_names = {"__pycache__", ".ipynb_checkpoints", ".pytest_cache"}
    if not directory.is_dir():
        return {}
    entries = walk_directory(directory, lambda name: Path(name).name not in excluded_names)
    paths = {name: Path(entry) for name, entry in entries if entry.name not in excluded_names}
    return {name: paths[name] for name in sorted(paths, key=Path) if paths[name].is_file()}


def create_zip(
    files: Mapping[str, bytes], executable_names: Collection[str] = (), compression_level: int = 9
) -> bytes:
    """Return a zip archive of `files`, sorted by name."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            add_to_zip(archive, name, files[name], name in executable_names, compression_level)
    return buffer.getvalue()


def add_to_zip(
    archive: ZipFile, name: str, content: bytes, executable: bool = False, level: int = 1
) -> None:
    """Add the file `name` to `archive`, with a fixed timestamp and Unix permissions."""
    entry = ZipInfo(name)
    entry.create_system = 3  # Unix, or the modes would be ignored.
    entry.external_attr = (0o100755 if executable else 0o100644) << 16
    archive.writestr(entry, content, ZIP_DEFLATED, compresslevel=level)
