"""Install and update files in a user's directory without overwriting the user's edits.

A manifest in that directory records the digest of each file that gdlabs wrote.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically
from autograder.utils.storage import Key, from_json_data, to_json_data

MANIFEST_VERSION = 3
STATE_DIRECTORY = ".gdlabs"
_MANIFEST_PATH = Path(STATE_DIRECTORY, "manifest.json")


@dataclass
class Manifest:
    """The record of the files that gdlabs has written into a course, a kit or a site."""

    directory_type: Annotated[str, Key("kind")]
    version: Annotated[int, Key("format")] = MANIFEST_VERSION
    # The digest of each file as gdlabs last wrote it.
    file_digests: Annotated[dict[str, str], Key("files")] = field(default_factory=dict)
    # The selected shipped labs. None means all of them, including future ones.
    labs: Annotated[list[str] | None, Key("labs")] = None
    # The number of changes to grading that `gdlabs init` no longer needs to announce.
    announced_change_count: Annotated[int, Key("announced_changes")] = 0

    def is_unmodified(self, name: str, content: bytes) -> bool:
        """Return whether `content` is what gdlabs last wrote to the file `name`."""
        return self.file_digests.get(name) == _compute_sha256(content)


@dataclass
class InstallReport:
    """The names of the files that `install_files` wrote and skipped."""

    written: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def format_summary(self) -> str:
        """Return the number of written files and a line for each skipped file."""
        lines = [
            f"Wrote {len(self.written)} files." if self.written else "Nothing was out of date."
        ]
        return "\n".join(lines + [f"Left alone: {name}" for name in self.skipped])


def read_manifest(root: Path, directory_type: str) -> Manifest:
    """Return the manifest in `root`, or an empty one. It must be of `directory_type`."""
    if root.exists() and not root.is_dir():
        raise UserError(f"{root} is a file. Name a directory.")
    path = root / _MANIFEST_PATH
    if not path.is_file():
        return Manifest(directory_type)
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > MANIFEST_VERSION:
            raise UserError(f"{root} was made by a newer gdlabs. Upgrade gdlabs to use it.")
        manifest = from_json_data(data | {"format": MANIFEST_VERSION}, Manifest)
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path} is damaged. Delete it: it holds no user data.") from None
    if manifest.directory_type != directory_type:
        raise UserError(
            f"{root} is a {manifest.directory_type}, not a {directory_type}. "
            "Choose another directory."
        )
    return manifest


def install_files(
    root: Path,
    manifest: Manifest,
    files: Mapping[str, bytes],
    *,
    write_once: Collection[str] = (),
    prune_prefix: str | None = None,
    overwrite_untracked: bool = False,
) -> InstallReport:
    """Write the missing `files`, and update the unmodified ones that are not in `write_once`.

    Delete the unmodified files whose names start with `prune_prefix` and are not in `files`. Skip
    an existing file that is not in `manifest`, unless `overwrite_untracked` is set.
    """
    digests, report, obsolete_paths = manifest.file_digests, InstallReport(), []
    prunable_names = [
        name for name in digests if prune_prefix is not None and name.startswith(prune_prefix)
    ]
    for name in sorted({*files, *prunable_names}):
        path, content = root / name, files.get(name)
        actual_digest = _compute_sha256(path.read_bytes()) if path.exists() else None
        expected_digest = digests.get(name, actual_digest if overwrite_untracked else None)
        if content is not None and actual_digest == _compute_sha256(content):
            digests[name] = _compute_sha256(content)
        elif actual_digest and (actual_digest != expected_digest or name in write_once):
            report.skipped.append(name)
        elif content is None:
            obsolete_paths.append(path)
            del digests[name]
        else:
            digests[name] = _compute_sha256(content)
            report.written.append(name)
    manifest_json = json.dumps(to_json_data(manifest), indent=1).encode()
    write_files_atomically(
        {root / name: files[name] for name in report.written}
        | {root / _MANIFEST_PATH: manifest_json}
    )
    for path in obsolete_paths:
        path.unlink(missing_ok=True)
    return report


def _compute_sha256(content: bytes) -> str:
    return sha256(content).hexdigest()
