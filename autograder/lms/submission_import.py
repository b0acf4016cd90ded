"""Implement `gdlabs collect`: import an LMS's download into submitted/.

A download of another lab is rejected, because it would replace every student's submission.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from autograder.course.answer_modules import list_released_modules
from autograder.course.directory import Course
from autograder.course.release_record import read_release_record
from autograder.course.timestamps import (
    TIMEZONE_HINT,
    convert_to_utc,
    format_time,
    get_course_timezone,
)
from autograder.gradebook.deadlines import import_extensions
from autograder.gradebook.term_check import validate_current_term
from autograder.gradebook.transaction import record_superseded_submissions
from autograder.lms.archives import ArchiveMember, ExtractionQuota, open_download
from autograder.lms.backend import load_backends
from autograder.lms.download_parser import UserNameLoader, parse_download
from autograder.lms.downloads import Download, LmsSubmission
from autograder.lms.enrolment import Enrolment, load_student_index
from autograder.lms.identity_check import assign_roster_groups, enrol_participants, recheck_names
from autograder.lms.registry import LMS_NAMES
from autograder.lms.submission_store import (
    ATTEMPTS_DIRECTORY,
    ExtractedSubmission,
    ImportStatus,
    Sender,
    SubmissionStore,
    discard_feedback_zip,
    get_feedback_zip_path,
    load_senders,
    prepare_submission,
)
from autograder.lms.users import Lms, LmsUser, Participants
from autograder.utils.errors import UserError
from autograder.utils.text import format_for_terminal, format_section
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells
from gdutils.notebook.limits import MB

_SAMPLE_SIZE = 20
_UNKNOWN_LAB = "a lab that this course does not have"


def _detect_other_lab(course: Course, lab: str, members: list[ArchiveMember]) -> str:
    """Return the lab of most sampled notebooks if it is clearly not `lab`, or else ""."""
    # Ties go to a released lab, and then to `lab`.
    ranked_labs = sorted(
        course.list_labs(),
        key=lambda name: (not course.get_directory("release", name).exists(), name != lab),
    )
    features_by_lab = {
        name: _extract_features(_read_lab_cells(course, name)) for name in ranked_labs
    }
    max_bytes = course.settings.get_limits().notebook_mb * MB
    notebooks = (
        member
        for member in members
        if member.path.endswith(".ipynb")
        and not member.rejection_reason
        and member.size <= max_bytes
    )
    votes = Counter[str]()
    for member in islice(notebooks, _SAMPLE_SIZE):
        with suppress(NotebookParseError):
            votes[_classify_notebook(read_cells(member.read()), features_by_lab)] += 1
    if not votes:
        votes = _count_module_votes(course, ranked_labs, members)
    del votes[""]
    for other_name, vote_count in votes.most_common(1):
        if vote_count > 2 * votes[lab] + 1 or not votes[lab]:
            return other_name
    return ""


def _count_module_votes(
    course: Course, ranked_labs: list[str], members: list[ArchiveMember]
) -> Counter[str]:
    """Count the Python files in `members` by the first lab that has an answer module so named."""
    filenames_by_lab = {
        lab: tuple(
            Path(name).name for name in list_released_modules(read_release_record(course, lab))
        )
        for lab in ranked_labs
    }
    return Counter(
        next((lab for lab, names in filenames_by_lab.items() if member.path.endswith(names)), "")
        for member in members
    )


def _read_lab_cells(course: Course, lab: str) -> list[Cell]:
    released_paths, source_paths = (
        [*course.get_directory(step, lab).glob("*.ipynb")] for step in ("release", "source")
    )
    cells = []
    for path in released_paths or source_paths:
        with suppress(NotebookParseError, OSError):
            cells += read_cells(path.read_bytes())
    return cells


def _extract_features(cells: list[Cell]) -> set[str]:
    """Return cell ids and sources: two labs may both have a `q1`, and some editors drop ids."""
    texts = {cell.source.strip() for cell in cells if not cell.is_answer}
    return (texts | {cell.grade_id for cell in cells}) - {""}


def _classify_notebook(cells: list[Cell], features_by_lab: dict[str, set[str]]) -> str:
    """Return the notebook's lab, `_UNKNOWN_LAB`, or "" if there is too little evidence."""
    features = _extract_features(cells)
    best_lab = max(features_by_lab, key=lambda name: len(features & features_by_lab[name]))
    grade_ids = {cell.grade_id for cell in cells if cell.grade_id}
    has_matching_ids = 2 * len(grade_ids & features_by_lab[best_lab]) > len(grade_ids)
    has_matching_features = 3 * len(features & features_by_lab[best_lab]) > len(features)
    if has_matching_ids or has_matching_features:
        return best_lab
    return _UNKNOWN_LAB if grade_ids else ""


def collect_submissions(
    course: Course, lab: str, path: Path, worksheet: Path | None = None, force: bool = False
) -> str:
    """Import the download at `path` as submissions of `lab`, and return the command's output.

    `worksheet` is Moodle's grading worksheet. With `force`, import older attempts, drafts and
    another lab's notebooks too.
    """
    timezone, limits = get_course_timezone(course), course.settings.get_limits()
    quota = ExtractionQuota()
    with course.acquire_lock(), open_download(path, quota) as members:
        with course.open_gradebook() as gradebook:
            validate_current_term(course, gradebook)
            download = _require_submissions(
                path,
                members,
                lambda lms: load_student_index(course, gradebook, lms).get_user_names(),
            )
            if not force and (other_lab := _detect_other_lab(course, lab, members)):
                raise UserError(
                    f"The notebooks in {path} are those of {other_lab}, not {lab}. "
                    "Check the lab and the download, or add --force."
                )
            backend = load_backends()[download.lms.name]
            previous_senders = load_senders(course, lab, download.lms)
            participants = backend.identify_senders(download, worksheet, previous_senders.values())
            users = participants.worksheet_users or list(participants.senders)
            latest_attempts = [attempts[-1] for attempts in download.submissions.values()]
            lacks_timezone = any(
                attempt.time and not convert_to_utc(attempt.time, timezone)
                for attempt in latest_attempts
            )
            assignment = next((row for row in gradebook.assignments if row.name == lab), None)
            has_due_date = bool(assignment and assignment.duedate)
            if lacks_timezone and has_due_date:
                raise UserError(f"{download.lms}'s times have no zone. {TIMEZONE_HINT}.")
            had_feedback_zip = get_feedback_zip_path(course, lab).exists()
            notices = recheck_names(
                course, gradebook, download.lms, users, lab if worksheet else ""
            )
            index = load_student_index(course, gradebook, download.lms, lab)
            enrolment = Enrolment(course, gradebook, index)
            student_ids = enrol_participants(enrolment, participants)

        ids_by_status: dict[ImportStatus, list[str]] = defaultdict(list)
        skip_messages, draft_ids = list(download.skip_messages), []
        for user, attempts in download.submissions.items():
            student_id = student_ids[participants.senders[user]]
            store = SubmissionStore(course, lab, student_id)
            for submission in attempts:
                extracted = ExtractedSubmission(submission.files, limits, quota)
                utc_time = convert_to_utc(submission.time, timezone) if submission.time else None
                sender = _build_sender(download.lms, user, submission, participants)
                prepared = prepare_submission(submission, extracted, utc_time, sender)
                if submission is not attempts[-1]:
                    store.archive_attempt(prepared)
                elif user in participants.drafts and not force:
                    draft_ids.append(student_id)
                else:
                    ids_by_status[store.import_submission(prepared, force)].append(student_id)
                    skip_messages += [
                        f"{student_id}: {message}" for message in extracted.skip_messages
                    ]
        has_changed_work = (
            ids_by_status[ImportStatus.REPLACED] or ids_by_status[ImportStatus.RETIMED]
        )
        with course.open_gradebook() as gradebook:
            if assignment and has_changed_work:
                record_superseded_submissions(course, gradebook, lab)
            notices += assign_roster_groups(course, gradebook, download.lms, lab, force)
        senders = load_senders(course, lab, download.lms)
        has_unconfirmed_senders = len(participants.reply_to) < len(participants.senders)
        is_unaddressed = download.lms.has_per_lab_ids and has_unconfirmed_senders
        if has_changed_work or is_unaddressed or senders != previous_senders:
            discard_feedback_zip(course, lab)
        due_dates = {
            student_ids[participants.senders[user]]: convert_to_utc(due_date, timezone)
            for user, due_date in participants.extensions.items()
        }
        extensions = {
            student_id: due_date
            for student_id, due_date in due_dates.items()
            if due_date and assignment
        }
        if extensions:
            extensions = import_extensions(course, lab, extensions)

    status_counts = ", ".join(
        f"{len(ids_by_status[status])} {status}" for status in ImportStatus if ids_by_status[status]
    )
    lines = [f"{lab} from {download.lms}: {status_counts or 'nothing was submitted'}."]
    has_resubmissions = any(len(attempts) > 1 for attempts in download.submissions.values())
    if ids_by_status[ImportStatus.REPLACED] or has_resubmissions:
        lines.append(f"Earlier attempts are kept in {ATTEMPTS_DIRECTORY / lab}.")
    if late_count := sum(bool(attempt.is_late) for attempt in latest_attempts):
        lines.append(
            f"{download.lms} marks {late_count} as late. It gives no times, so use its late policy."
        )
    if lacks_timezone:
        lines.append(
            f"The times were left out, having no zone. {TIMEZONE_HINT}, and collect again."
        )
    if download.lms.has_per_lab_ids and not worksheet:
        lines.append(
            "To address feedback, and tell late work, drafts, groups and namesakes, "
            "add --moodle WORKSHEET."
        )
    if had_feedback_zip and not get_feedback_zip_path(course, lab).exists():
        lines.append(f"The zip of feedback was out of date. Run `gdlabs feedback {lab}` again.")
    has_policy = course.config.get("LatePolicy", {}).get("percent_per_day")
    if has_policy and not has_due_date and any(attempt.time for attempt in latest_attempts):
        lines.append(f"{lab} has no due date, so nothing is late. Set one with `gdlabs due`.")
    extension_lines = (
        f"{student_id}: {format_time(due_date, timezone)}"
        for student_id, due_date in extensions.items()
    )
    lines += format_section(f"Extensions from {download.lms}", extension_lines)
    older_title = "Older than the attempt already here, which stays (--force takes these instead)"
    lines += format_section(older_title, ids_by_status[ImportStatus.OLDER])
    lines += format_section(
        f"Drafts in {download.lms}, never submitted (--force collects them)", draft_ids
    )
    lines += backend.list_notices(course, lab, download)
    lines += format_section(enrolment.format_ambiguity_title(), enrolment.ambiguous_ids)
    return format_for_terminal(lines + notices + format_section("Not placed", skip_messages))


def _require_submissions(
    path: Path, members: list[ArchiveMember], load_user_names: UserNameLoader
) -> Download:
    download = parse_download(members, load_user_names)
    if download and download.submissions:
        return download
    if download:
        raise UserError(f"Nothing in {path} could be placed: {download.skip_messages[-1]}")
    reason = "It is empty."
    if members:
        problem = members[0].rejection_reason or "is not named as they name submissions"
        reason = f"{members[0].path} {problem}."
    raise UserError(
        f"{path} holds no submission from {LMS_NAMES}: {reason} "
        "Give the download with its names unchanged."
    )


def _build_sender(
    lms: Lms, user: LmsUser, submission: LmsSubmission, participants: Participants
) -> Sender:
    uploads = {
        parsed.reply_to: parsed.filename for parsed, _ in submission.uploads if parsed.reply_to
    }
    return Sender(lms.name, user.id, user.name, participants.reply_to.get(user, uploads))
