"""Write a lab's concept questions as a question bank for Moodle or Canvas.

A bank has a group of variants for each generator, from which the LMS draws one for each student.
"""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from autograder.course.directory import Course
from autograder.markup import create_environment, render_markdown
from autograder.quiz.concepts import (
    ConceptGenerator,
    derive_seed,
    draw_question,
    load_course_generators,
)
from autograder.quiz.storage import get_quiz_directory
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically
from gdutils.quiz.models import QuizQuestion

DRAW_COUNT = 40  # For each generator. Repeated variants are left out.
_FORMULA_OR_DELIMITER = re.compile(
    r'<span class="formula(?P<display> display)?">(?P<tex>[^<]*)</span>'
    r"|<[^<>]*>|(?P<delimiter>\\(?=[()\[\]])|\$(?=\$))"
)
_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class QuestionGroup:
    """The distinct variants that were drawn from the generator `topic`."""

    topic: str
    questions: list[QuizQuestion]


def write_question_banks(course: Course, lab: str, lms_names: Collection[str]) -> list[str]:
    """Write a bank for each of `lms_names`, "moodle" or "canvas". Return the summary to print."""
    generators = load_course_generators(course, lab)
    if not generators:
        raise UserError(
            f"{lab} has no concept questions. Add some in specs/{lab}/questions/, as "
            "docs/quizzes.md shows."
        )
    secret, directory = course.load_secret(), get_quiz_directory(course, lab)
    groups = [draw_group(generator, secret, lab) for generator in generators]
    question_count = sum(len(group.questions) for group in groups)
    files, lines = {}, [f"{lab}: {question_count} questions in {len(groups)} group(s)."]
    for lms_name in lms_names:
        filename, render_bank, instructions = _BANK_FORMATS[lms_name]
        files[directory / filename] = render_bank(lab, groups)
        lines.append(f"Wrote {directory / filename}, which holds the key. {instructions}")
    write_files_atomically(files)
    for path in files:
        course.restrict_permissions(path)
    return lines


def draw_group(generator: ConceptGenerator, secret: str, lab: str) -> QuestionGroup:
    """Return up to DRAW_COUNT distinct variants, which depend on the course's `secret`."""
    variants: dict[tuple[str, frozenset[str]], QuizQuestion] = {}
    for index in range(DRAW_COUNT):
        question = draw_question(generator, derive_seed(secret, lab, "bank", generator.name, index))
        option_texts = frozenset(option.text for option in question.options)
        variants.setdefault((question.text, option_texts), question)
    return QuestionGroup(generator.name, list(variants.values()))


def render_moodle_bank(lab: str, groups: Sequence[QuestionGroup]) -> bytes:
    """Return Moodle XML, with a category for `lab` that has a subcategory for each group."""
    return _render_xml("moodle.xml", lab=lab, groups=groups)


def render_canvas_bank(lab: str, groups: Sequence[QuestionGroup]) -> bytes:
    """Return a QTI 1.2 package with one quiz, which picks one question from each group."""
    quiz_id = _derive_identifier(lab)
    # Canvas looks for a quiz's settings in a directory that is named after its identifier.
    templates = {
        "imsmanifest.xml": "canvas/manifest.xml",
        f"{quiz_id}/{quiz_id}.xml": "canvas/assessment.xml",
        f"{quiz_id}/assessment_meta.xml": "canvas/settings.xml",
    }
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, template in templates.items():
            member = ZipInfo(name)  # Its date is fixed, so equal banks give equal files.
            member.external_attr = 0o100644 << 16
            content = _render_xml(template, lab=lab, groups=groups, quiz_id=quiz_id)
            archive.writestr(member, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _derive_identifier(*parts: object) -> str:
    """Return an XML identifier for `parts`. Canvas matches a second import to the first by it."""
    return f"g{derive_seed(*parts) % 16**32:032x}"


def _render_xml(template: str, **context: object) -> bytes:
    environment = create_environment("autograder.quiz")
    environment.filters |= {"lms_html": _render_lms_html, "identifier": _derive_identifier}
    document = environment.get_template(template).render(context)
    return _INVALID_XML_CHARACTER.sub("\ufffd", document).encode()


@lru_cache(maxsize=4096)
def _render_lms_html(text: str) -> str:
    """Return the Markdown `text` as HTML for MathJax, in a plain string that XML will escape."""
    html = render_markdown(text, allow_html=True, standalone=True, keep_tex=True)
    return _FORMULA_OR_DELIMITER.sub(_format_for_mathjax, str(html)).strip()


def _format_for_mathjax(match: re.Match[str]) -> str:
    """Add the delimiters that both LMSs detect to a formula, and split those in ordinary text."""
    if match["tex"] is not None:
        return f"$${match['tex']}$$" if match["display"] else rf"\({match['tex']}\)"
    return f"<span>{match[0]}</span>" if match["delimiter"] else match[0]


_BANK_FORMATS = {
    "moodle": (
        "moodle.xml",
        render_moodle_bank,
        "Import it into the question bank as Moodle XML, and add one random question from each "
        "of its categories to a quiz.",
    ),
    "canvas": (
        "canvas.zip",
        render_canvas_bank,
        "Import it under Settings > Import Course Content as a QTI .zip file, and "
        "publish the quiz.",
    ),
}
