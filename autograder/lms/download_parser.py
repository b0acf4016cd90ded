"""Detect from its filenames which LMS made a download, and group its files into submissions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from autograder.lms.archives import ArchiveMember
from autograder.lms.backend import load_backends
from autograder.lms.downloads import Download, LmsSubmission, ParsedFilename, ParseFailure
from autograder.lms.users import Lms, LmsUser

UserNameLoader = Callable[[Lms], Mapping[str, str]]  # Returns user names by LMS user id.


def parse_download(
    members: list[ArchiveMember], load_user_names: UserNameLoader = lambda lms: {}
) -> Download | None:
    """Return the submissions in `members`, or None if no path matches any LMS's format."""
    members = [member for member in members if not _is_os_metadata(member)]
    skip_messages = [
        f"{member.path} {member.rejection_reason}." for member in members if member.rejection_reason
    ]
    members = [member for member in members if not member.rejection_reason]
    backends = sorted(load_backends().values(), key=lambda backend: -backend.path_priority)
    backends_by_member = [
        [candidate for candidate in backends if candidate.matches_path(member.parts)]
        for member in members
    ]
    votes = Counter(matches[0] for matches in backends_by_member if matches)
    if not votes:
        return None
    match_counts = Counter(candidate for matches in backends_by_member for candidate in matches)
    backend = max(backends, key=lambda candidate: (votes[candidate], match_counts[candidate]))
    lms, matching_members = backend.lms, []
    for member, matching_backends in zip(members, backends_by_member, strict=True):
        if backend in matching_backends:
            matching_members.append(member)
        elif member.parts[-1] not in backend.generated_files:
            skip_messages.append(f"{member.path} is not named as {lms} names a submission.")
    uploads = []
    results = backend.parse_paths(matching_members, load_user_names(lms))
    for parsed, member in zip(results, matching_members, strict=True):
        if isinstance(parsed, ParseFailure):
            skip_messages.append(f"{member.path} {parsed.reason}.")
        else:
            uploads.append((parsed, member))
    return Download(lms, _group_submissions(uploads), skip_messages)


def _is_os_metadata(member: ArchiveMember) -> bool:
    return "__MACOSX" in member.parts or member.path.endswith((".DS_Store", "Thumbs.db"))


def _group_submissions(
    uploads: list[tuple[ParsedFilename, ArchiveMember]],
) -> dict[LmsUser, list[LmsSubmission]]:
    names: dict[str, str] = {}
    submissions_by_user: dict[str, dict[tuple, LmsSubmission]] = defaultdict(dict)
    for parsed, member in sorted(uploads, key=lambda upload: upload[0].upload_id or 0):
        key = parsed.time, parsed.is_late
        submission = submissions_by_user[parsed.user_id].setdefault(key, LmsSubmission(*key))
        submission.uploads.append((parsed, member))
        names[parsed.user_id] = parsed.name or names.get(parsed.user_id, "")
    return {
        LmsUser(user_id, names[user_id]): sorted(
            submissions.values(),
            key=lambda submission: (submission.time or 0, submission.upload_id or 0),
        )
        for user_id, submissions in sorted(submissions_by_user.items())
    }
