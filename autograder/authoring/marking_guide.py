"""Parse the model answer, marking guide and rubric items from a question's source cell."""

import re
from dataclasses import dataclass

_HEADING = re.compile(r"(?im)(?:\*\*|__|^#+ *)Marking guide[.:]?(?:\*\*|__|$)[.:]?")
# nbgrader's delimiters, each on a separate line.
_DELIMITER = re.compile(r"(?m)^.*\b(?:BEGIN|END) (?:SOLUTION|MARK SCHEME)\b.*\n?")
_SCHEME = re.compile(r"(?ms)^[^\n]*BEGIN MARK SCHEME[^\n]*\n(.*?)^[^\n]*END MARK SCHEME[^\n]*")
_ITEM = re.compile(
    r"(?m)^ {0,3}[-*+] +\(([-+−]?(?:\d+(?:[.,]\d+)?|\.\d+))(?: ?(?:points?|pts?))?\) +"
    r"(\S.*(?:\n(?! {0,3}[-*+] )[ \t]*\S.*)*)"
)


@dataclass(frozen=True)
class MarkingGuide:
    """Hold a question's model answer, advice for graders and rubric items, all as Markdown."""

    model_answer: str  # For a task cell, this is the task's text.
    advice: str
    rubric_items: list[tuple[float, str]]  # Points, and a sentence for the student.


def parse_guide(source: str) -> MarkingGuide:
    """Parse the source of a Markdown cell.

    A rubric item is a list line, `- (1) A sentence.`, after the heading or in a mark scheme.
    """
    schemes = _SCHEME.findall(source)
    model_answer, *guides = _HEADING.split(_DELIMITER.sub("", _SCHEME.sub("", source)), maxsplit=1)
    advice = "\n\n".join([*guides, *(_HEADING.sub("", scheme) for scheme in schemes)])
    items = [
        (float(points.replace(",", ".").replace("−", "-")), " ".join(sentence.split()))
        for points, sentence in _ITEM.findall(advice)
    ]
    return MarkingGuide(model_answer.strip(), _ITEM.sub("", advice).strip(), items)


def parse_code_guide(source: str) -> MarkingGuide:
    """Parse the source of a code cell, whose marking guide is in comments."""
    heading = re.search(r"(?im)^[ \t]*#.*(?:Marking guide|BEGIN MARK SCHEME)", source)
    code, comments = (
        (source[: heading.start()], source[heading.start() :]) if heading else (source, "")
    )
    guide = parse_guide(re.sub(r"(?m)^[ \t]*#+ ?", "", comments))
    return MarkingGuide(
        _DELIMITER.sub("", code).strip("\n"), guide.advice or guide.model_answer, guide.rubric_items
    )
