"""Parse an Otter master notebook into its configuration and questions.

Otter 4 and later delimit blocks with raw cells. Earlier versions and jAssign put a fenced
`BEGIN QUESTION` block into the question's Markdown cell, and start each test with `# TEST`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml
from nbformat import NotebookNode

from autograder.importing.cells import describe_cell, make_cell
from autograder.utils.errors import UserError

_BOUNDARY = re.compile(r"(?i)\s*#\s+(begin|end)\s+(question|prompt|solution|tests)\b")
_CONFIG_HEADER = re.compile(r"(?i)\s*#\s+assignment\s+config\b")
# An editor without raw cells, such as Colab, turns them into code or Markdown.
_RETYPED_RAW_CELL = re.compile(
    r"# (?:(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS)\s*\Z"
    r"|(?:BEGIN QUESTION|ASSIGNMENT CONFIG)\s*\n\w+:)"
)
_OTTER_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_OLD_FENCE = re.compile(
    r"(?ims)^[ \t]*```[ \t]*\n[ \t]*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^[ \t]*```[ \t]*$"
)
_IGNORED_CELL = re.compile(r"(?i)##?\s*ignore")
_OLD_TEST = re.compile(r"""(?i)##?\s*(hidden\s*)?test|["']+\s*#\s*BEGIN\s*TEST\s*CONFIG""")
TEST_HEADER = re.compile(r"(?i)##?\s*(hidden|(hidden\s*)?test)\s*#*[ \t]*(\n|$)")
WRITTEN_SOLUTION = re.compile(r"(?im)^(<strong>|\*\*)solution:?(</strong>|\*\*)")


@dataclass(frozen=True)
class TestCase:
    """Hold one test case. `saved_output` is None if its cell has none."""

    source: str
    saved_output: str | None
    is_hidden: bool = False
    points: float | None = None
    failure_message: str = ""
    success_message: str = ""


@dataclass(eq=False)
class Question:
    """Hold a question's configuration and its tests, either parsed or as cells."""

    config: dict[str, Any]
    cases: list[TestCase] = field(default_factory=list)
    is_doctest: bool | None = None  # None stands for the assignment's `ok_format`.
    test_cells: list[NotebookNode] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Return the name that `grader.check` is called with."""
        return str(self.config["name"])


@dataclass(frozen=True)
class MasterCell:
    """Hold a cell, and the block that it is in: "prompt", "solution", "tests" or none."""

    cell: NotebookNode
    question: Question | None = None
    block: str = ""


@dataclass
class Master:
    """Hold a master notebook's assignment configuration and its other cells."""

    config: dict[str, Any] = field(default_factory=dict)
    cells: list[MasterCell] = field(default_factory=list)


def is_master(cells: Sequence[NotebookNode]) -> bool:
    """Return whether `cells` are those of a master notebook in either form."""
    return _has_raw_blocks(cells) or any(map(_find_old_fence, cells))


def parse_master(cells: Sequence[NotebookNode]) -> Master:
    """Parse the `cells` of a master notebook. Raise UserError for an invalid block."""
    kept_cells = [cell for cell in cells if not _IGNORED_CELL.match(cell.source)]
    return _parse_raw_blocks(kept_cells) if _has_raw_blocks(cells) else _parse_fences(kept_cells)


def parse_config(text: str, location: str) -> dict[str, Any]:
    """Return the YAML mapping in `text`. `location` names it in an error message."""
    try:
        config = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{location} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise UserError(f"{location} must have `key: value` lines.")
    return config


def _has_raw_blocks(cells: Sequence[NotebookNode]) -> bool:
    return any(
        cell.cell_type == "raw"
        and (_BOUNDARY.match(cell.source) or _CONFIG_HEADER.match(cell.source))
        for cell in _split_otter_fences(cells)
    )


def _split_otter_fences(cells: Sequence[NotebookNode]) -> Iterator[NotebookNode]:
    """Yield `cells`, with each fenced `otter` block in Markdown as a raw cell of its own."""
    for cell in cells:
        parts = _OTTER_FENCE.split(cell.source) if cell.cell_type == "markdown" else []
        if _RETYPED_RAW_CELL.match(cell.source):
            yield make_cell("raw", cell.source)
            continue
        if len(parts) < 2:
            yield cell
            continue
        for index, part in enumerate(parts):
            if part.strip():
                new_cell = make_cell("raw" if index % 2 else "markdown", part.strip("\n"))
                new_cell.attachments = {
                    name: data for name, data in cell.get("attachments", {}).items() if name in part
                }
                yield new_cell


def _parse_question(text: str) -> Question:
    config = parse_config(text, f"The question block `{' '.join(text.split())[:60]}`")
    if not config.get("name"):
        raise UserError(f"The question block `{' '.join(text.split())[:60]}` has no name.")
    return Question(config)


def _parse_raw_blocks(cells: Sequence[NotebookNode]) -> Master:
    master, question, block = Master(), None, ""
    for cell in _split_otter_fences(cells):
        boundary = _BOUNDARY.match(cell.source) if cell.cell_type == "raw" else None
        if cell.cell_type == "raw" and _CONFIG_HEADER.match(cell.source):
            master.config |= parse_config(cell.source, "The assignment config")
        elif not boundary:
            if question and block == "tests":
                question.test_cells += [cell] if cell.cell_type == "code" else []
            master.cells.append(MasterCell(cell, question, block))
        else:
            action, name = boundary[1].lower(), boundary[2].lower()
            if name == "question" and not block and (action == "begin") == (question is None):
                question = _parse_question(cell.source) if action == "begin" else None
            elif name != "question" and question and block == ("" if action == "begin" else name):
                block = name if action == "begin" else ""
            else:
                context = f"in question {question.name}" if question else "outside any question"
                raise UserError(
                    f"{describe_cell(cell)} is {context}, and does not match the blocks above it."
                )
    if question:
        raise UserError(f"Question {question.name} has no `# END QUESTION` cell.")
    return master


def _find_old_fence(cell: NotebookNode) -> re.Match[str] | None:
    return _OLD_FENCE.search(cell.source) if cell.cell_type == "markdown" else None


def _parse_fences(cells: Sequence[NotebookNode]) -> Master:
    master, question = Master(), None
    state = "closed"  # Or "before solution" or "after solution".
    for cell in cells:
        is_written_solution = cell.cell_type == "markdown" and WRITTEN_SOLUTION.search(cell.source)
        is_test = cell.cell_type == "code" and _OLD_TEST.match(cell.source)
        if fence := _find_old_fence(cell):
            if fence[1].upper() == "ASSIGNMENT":
                master.config |= parse_config(fence[2], "The assignment config")
                continue
            question, state = _parse_question(fence[2]), "before solution"
            cell.source = cell.source.replace(fence[0], "").strip()
            master.cells += [MasterCell(cell, question)] if cell.source else []
        elif question and is_test and (state != "closed" or TEST_HEADER.match(cell.source)):
            question.test_cells.append(cell)
            master.cells.append(MasterCell(cell, question, "tests"))
            state = "after solution"
        elif question and state == "before solution":
            if cell.cell_type == "code" or is_written_solution:
                master.cells.append(MasterCell(cell, question, "solution"))
                state = "after solution"
            else:
                block = "prompt" if question.config.get("manual") else ""
                master.cells.append(MasterCell(cell, question, block))
        elif is_written_solution:
            config = {"name": question.name if question else "written", "manual": True, "points": 0}
            master.cells.append(MasterCell(cell, Question(config), "solution"))
            state = "closed"
        else:
            master.cells.append(MasterCell(cell))
            state = "closed"
    return master
