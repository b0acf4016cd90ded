"""Write the class's feedback to one zip, in the layout that the LMS accepts for upload."""

import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from autograder.course.directory import Course
from autograder.lms.backend import (
    FeedbackAddress,
    FeedbackFormat,
    LmsBackend,
    NoAddressError,
    load_backends,
)
from autograder.lms.student_index import Links, get_lab_scope, load_links
from autograder.lms.submission_store import (
    RETURNS_DIRECTORY,
    Sender,
    SubmissionStore,
    discard_feedback_zip,
    get_feedback_zip_path,
)
from autograder.utils.files import add_to_zip, create_zip, write_atomically
from autograder.utils.text import format_section


def write_feedback_archive(
    course: Course, lab: str, get_feedback: Callable[[str, FeedbackFormat], bytes | None]
) -> list[str]:
    """Write returns/LAB.zip, and return upload instructions and the students who are omitted.

    `get_feedback(student_id, file_format)` returns a student's file, or None if there is none yet.
    """
    path, links = get_feedback_zip_path(course, lab), load_links(course)
    discard_feedback_zip(course, lab)
    metadata_by_student = {
        name: SubmissionStore(course, lab, name).read_metadata()
        for name in course.list_submitters(lab)
    }
    senders_by_student = {
        name: metadata.sender for name, metadata in metadata_by_student.items() if metadata
    }
    if not senders_by_student:
        return []
    backend = _find_main_backend(senders_by_student, links, lab)
    lms = backend.lms.name
    if not backend.feedback_instructions:
        return [f"{lms} takes no zip of feedback. Attach each student's page to their attempt."]
    senders = {
        sender.user_id: sender
        for sender in senders_by_student.values()
        if sender and sender.lms == lms
    }
    address_counts = Counter(key for sender in senders.values() for key in sender.reply_to)
    skip_messages, written_count, buffer = [], 0, io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for student_id in metadata_by_student:
            try:
                if student_id not in senders_by_student:
                    raise NoAddressError(f"the work did not come from {lms}.")
                sender = senders_by_student[student_id]
                address = _resolve_address(student_id, sender, backend, lab, links, address_counts)
            except NoAddressError as error:
                skip_messages.append(f"{student_id}: {error}")
                continue
            if (content := get_feedback(student_id, address.file_format)) is None:
                skip_messages.append(f"{student_id}: has no feedback yet.")
                continue
            if address.is_zipped:
                content = create_zip(
                    {f"{lab}-feedback{address.file_format}": content}, compression_level=1
                )
            for name in address.paths:
                add_to_zip(archive, name, content)
            written_count += 1
    relative_path = Path(RETURNS_DIRECTORY, path.name)
    if written_count:
        write_atomically(path, buffer.getvalue())
        lines = [
            f"Wrote {relative_path}, with feedback "
            f"for {written_count} of {len(metadata_by_student)}.",
            *backend.feedback_instructions,
        ]
    else:
        lines = [f"There is no {relative_path}, as nobody's feedback can go back to {lms} yet."]
    return lines + format_section("Left out of the zip", skip_messages)


def _find_main_backend(senders: dict[str, Sender | None], links: Links, lab: str) -> LmsBackend:
    """Return the backend with the most `senders`, using `links` to break a tie."""
    votes = Counter(sender.lms for sender in senders.values() if sender)

    def count_submissions(backend: LmsBackend) -> tuple[int, int]:
        lms = backend.lms
        linked_ids = {*links[lms.name].values(), *links[get_lab_scope(lms, lab)].values()}
        return votes[lms.name], len(linked_ids & senders.keys())

    return max(load_backends().values(), key=count_submissions)


def _resolve_address(
    student_id: str,
    sender: Sender | None,
    backend: LmsBackend,
    lab: str,
    links: Links,
    address_counts: Counter[str],
) -> FeedbackAddress:
    lms = backend.lms
    if not sender:
        raise NoAddressError(
            f"an id is lacking. Collect again to supply it: `gdlabs collect {lab} ZIP`."
        )
    if sender.lms != lms.name:
        raise NoAddressError(f"the work came from {sender.lms}.")
    if student_id not in (
        links[scope].get(sender.user_id) for scope in (lms.name, get_lab_scope(lms, lab))
    ):
        raise NoAddressError(
            f"the directory was collected for someone else, {sender.name or sender.user_id}."
        )
    if any(address_counts[key] > 1 for key in sender.reply_to):
        # Canvas sends a comment on a group's upload to all of the group.
        raise NoAddressError("shares the submission with others, who would get this feedback too.")
    return backend.get_feedback_address(sender, lab)
