"""Remove the code that mounts Google Drive, since a lab's files are beside its notebook."""

import ast
import re
from collections.abc import Collection, Sequence

from nbformat import NotebookNode

from autograder.importing.model import Notes
from gdutils.analysis.names import analyse_names, parse_cell

_DRIVE_DIRECTORY = r"(?:/content/|\./)?g?drive/(?:My\\? ?Drive|Shared ?drives)"
_DRIVE_FILE = re.compile(rf"""(?<=["']){_DRIVE_DIRECTORY}/[^"'\n{{}}]*(?=["'])""")
_MOUNT = re.compile(r"from google\.colab import drive$|(?:google\.colab\.)?drive\.mount\(")
_DIRECTORY_CHANGE = re.compile(r"os\.chdir\(|sys\.path\.\w+\(|[%!]cd\b")


def remove_drive_access(
    cells: Sequence[NotebookNode], filenames: Collection[str], notes: Notes
) -> list[NotebookNode]:
    """Return `cells` without their use of Drive. A path there becomes that one of `filenames`."""
    original_sources = [cell.source for cell in cells]
    emptied_ids = set()
    for cell in cells:
        if cell.cell_type == "code" and "drive" in cell.source:
            source = _remove_drive_statements(cell.source)
            other_sources = [other.source for other in cells if other is not cell]
            if source != cell.source and not _has_effect(source, other_sources):
                emptied_ids.add(id(cell))
            cell.source = _DRIVE_FILE.sub(lambda match: _localize_path(match[0], filenames), source)
    if original_sources != [cell.source for cell in cells]:
        notes.changes.append(
            "Google Drive is not mounted, and the commands that ran there are removed: "
            "the lab's files are beside its notebook."
        )
    return [cell for cell in cells if id(cell) not in emptied_ids]


def _remove_drive_statements(source: str) -> str:
    tree, lines = parse_cell(source), source.split("\n")
    removed_indices: set[int] = set()
    is_in_drive = False
    for node in tree.body if tree else []:
        text = lines[node.lineno - 1]
        text = text if text.startswith(("%", "!")) else ast.unparse(node)
        is_directory_change = _DIRECTORY_CHANGE.match(text) and re.search(_DRIVE_DIRECTORY, text)
        is_in_drive |= bool(is_directory_change)
        if _MOUNT.match(text) or is_directory_change or (is_in_drive and text[0] == "!"):
            start = node.lineno - 1
            while start and lines[start - 1].startswith("#"):
                start -= 1
            removed_indices.update(range(start, node.end_lineno or 0))
    kept_lines = [line for index, line in enumerate(lines) if index not in removed_indices]
    return "\n".join(kept_lines).strip("\n") if removed_indices else source


def _has_effect(source: str, other_sources: Sequence[str]) -> bool:
    """Return whether `source` does more than check and assign names that no other cell reads."""
    tree = parse_cell(source)
    read_names = {name for text in other_sources for name in re.findall(r"\w+", text)}
    if tree is None or re.search(r"(?m)^\s*[%!]", source):
        return True
    is_inert = all(
        isinstance(node, ast.Assert | ast.Import)
        or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant))
        for node in tree.body
    )
    return not is_inert or bool(analyse_names(source).binds & read_names)


def _localize_path(drive_path: str, filenames: Collection[str]) -> str:
    """Return the longest suffix of `drive_path` that is in `filenames`, or is a parent of one."""
    parts = drive_path.split("/")
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        if path and any(f"{name}/".startswith(f"{path.rstrip('/')}/") for name in filenames):
            return path
    return drive_path
