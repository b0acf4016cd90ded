"""Scores and feedback are assigned to the right student for any order of LMS files."""

import json
import shutil
from zipfile import ZipFile

import pytest
from support.courses import LAB, open_gradebook
from support.lms_downloads import (
    NOTEBOOK_NAME,
    WORKSHEET_HEADER,
    collect_download,
    list_submitters,
    load_student_details,
    make_blackboard_rows,
    make_brightspace_path,
    make_brightspace_rows,
    make_canvas_rows,
    make_moodle_path,
    make_worksheet_row,
    read_csv_rows,
    read_submitted_files,
    run_gdlabs,
    write_grade_file,
)

from autograder.course.directory import open_course
from autograder.gradebook.enrolment import load_groups
from autograder.lms.feedback_archive import write_feedback_archive

OTHER_LAB = "another_lab"
FIRST_JANE, SECOND_JANE = ("jd1", "Jane", "Doe", ""), ("jd2", "Jane", "Doe", "")
GROUP_FILES = {
    make_moodle_path("Gradient Gang", 11): b"gang",
    make_moodle_path("Neural Ninjas", 12): b"nin",
}
MEMBERS = [("Al Poe", "Neural Ninjas"), ("Jo Roe", "Gradient Gang"), ("Di Lee", "Gradient Gang")]


def add_lab(root):
    shutil.copytree(root / "source" / LAB, root / "source" / OTHER_LAB)


def import_roster(root, rows):
    return run_gdlabs(root, "roster", write_grade_file(root, rows))


def set_score(root, student, score, lab=LAB):
    """Record a final score as stock nbgrader does, which is much faster than grading."""
    with open_gradebook(root) as gradebook:
        grades = gradebook.update_or_create_submission(lab, student).notebooks[0].grades
        for index, grade in enumerate(grades):
            grade.manual_score, grade.needs_manual_grade = (0 if index else score), False
        gradebook.db.commit()


def export_column(root, lms, rows, index=5):
    output = run_gdlabs(root, "export", f"--{lms}", write_grade_file(root, rows), "--lab", LAB)
    return [list(row.values())[index] for row in read_csv_rows(root)], output


def export_scores(root):
    run_gdlabs(root, "export", "--lab", LAB)
    return {row["student_id"]: row["score"] or row["status"] for row in read_csv_rows(root)}


def build_feedback_zip(root):
    """Return the student whose feedback each Moodle participant id receives, and the output."""
    lines = write_feedback_archive(
        open_course(root), LAB, lambda student, file_format: student.encode()
    )
    path = root / "returns" / f"{LAB}.zip"
    if not path.exists():
        return None, "\n".join(lines)
    with ZipFile(path) as archive:
        names = archive.namelist()
        return {name.split("_")[1]: archive.read(name).decode() for name in names}, "\n".join(lines)


def make_group_worksheet(members=MEMBERS, first_id=11):
    rows = [
        [*make_worksheet_row(number, name, f"{name[:2].lower()}@x.edu"), group]
        for number, (name, group) in enumerate(members, first_id)
    ]
    return [[*WORKSHEET_HEADER, "Group"], *rows]


def add_column(rows, heading, cells):
    cells = [heading, *[""] * (len(rows) - len(cells) - 1), *cells]
    return [[*row, cell] for row, cell in zip(rows, cells, strict=True)]


@pytest.mark.parametrize("roster_first", [True, pytest.param(False, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "second_name", [("Jane", "Doe"), ("JANE", "doe"), ("Jané", "Döe"), ("Doe", "Jane")]
)
def test_late_brightspace_namesake_gives_no_score_to_the_first(course, roster_first, second_name):
    if roster_first:
        import_roster(course, make_brightspace_rows(FIRST_JANE))
    collect_download(course, {make_brightspace_path("Jane Doe", 12): b"second"})
    import_roster(course, make_brightspace_rows(FIRST_JANE))
    set_score(course, list_submitters(course)[0], 2)
    rows = make_brightspace_rows(FIRST_JANE, ("jd2", *second_name, ""))
    cells, output = export_column(course, "brightspace", rows)
    assert cells == ["", ""] and "jane-doe-12: shares a name" in output
    assert export_scores(course).get("jane-doe-jd1", "missing") == "missing"

    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_student("jane-doe-12", lms_user_id="jd2")
    import_roster(course, rows)
    assert export_column(course, "brightspace", rows)[0] == ["", "2"]


@pytest.mark.parametrize(
    "earlier_classes", [[[FIRST_JANE, SECOND_JANE]], [[SECOND_JANE]], [[SECOND_JANE], [FIRST_JANE]]]
)
def test_score_of_a_brightspace_namesake_who_left_is_not_inherited(course, earlier_classes):
    collect_download(
        course,
        {make_brightspace_path("Jane Doe", 12): b"", make_brightspace_path("Al Poe", 13): b""},
    )
    set_score(course, "jane-doe-12", 2)
    set_score(course, "al-poe-13", 1)
    for user_rows in earlier_classes:
        export_column(course, "brightspace", make_brightspace_rows(*user_rows))
    rows = make_brightspace_rows(FIRST_JANE, ("ap", "Al", "Poe", ""))
    assert export_column(course, "brightspace", rows)[0] == ["", "1"]


def test_second_brightspace_download_id_revokes_a_match_by_name(course):
    add_lab(course)
    import_roster(course, make_brightspace_rows(FIRST_JANE))
    collect_download(course, {make_brightspace_path("Jane Doe", 12): b"second"})
    output = collect_download(
        course, {make_brightspace_path("Jane Doe", 11): b"first"}, lab=OTHER_LAB
    )
    assert list_submitters(course) == ["jane-doe-12"] and "jane-doe-jd1" in output
    assert list_submitters(course, OTHER_LAB) == ["jane-doe-11"]


def test_late_brightspace_namesake_whose_id_is_also_a_groups(course):
    add_lab(course)
    import_roster(course, make_brightspace_rows(FIRST_JANE))
    collect_download(course, {make_brightspace_path("Team Red", 12): b""}, lab=OTHER_LAB)
    collect_download(course, {make_brightspace_path("Jane Doe", 12): b""})
    import_roster(course, make_brightspace_rows(FIRST_JANE, SECOND_JANE))
    assert list_submitters(course) == ["jane-doe-12"] and list_submitters(course, OTHER_LAB) == [
        "team-red-12"
    ]


def test_brightspace_namesakes_with_entered_ids_keep_their_scores(course):
    with open_gradebook(course) as gradebook:
        for login, number in (("jd1", "11"), ("jd2", "12")):
            gradebook.add_student(login, first_name="Jane", last_name="Doe", lms_user_id=number)
    collect_download(course, {make_brightspace_path("Jane Doe", 12): b""})
    set_score(course, "jd2", 2)
    rows = make_brightspace_rows(FIRST_JANE, SECOND_JANE)
    assert export_column(course, "brightspace", rows)[0] == ["", "2"]


@pytest.mark.parametrize(
    ("lms", "path", "make_rows"),
    [
        (
            "canvas",
            "doejane_2_50_a",
            lambda *names: make_canvas_rows(
                *((i, f"{name}, Jane", f"jd{i}", "A") for i, name in enumerate(names, 1))
            ),
        ),
        (
            "blackboard",
            "Lab_jd2_attempt_2025-10-01-10-00-00_a",
            lambda *names: make_blackboard_rows(
                *((f"jd{i}", "Jane", name, "") for i, name in enumerate(names, 1))
            ),
        ),
    ],
)
def test_lms_with_stable_ids_ignores_namesakes_and_renames(course, lms, path, make_rows):
    import_roster(course, make_rows("Doe"))
    collect_download(course, {path: b"", path.replace("2_", "9_").replace("jd9", "al"): b""})
    set_score(course, next(name for name in list_submitters(course) if name.endswith("2")), 2)
    for names in (("Doe", "Doe"), ("Doe", "Married")):
        assert export_column(course, lms, make_rows(*names))[0][-2:] == ["", "2"]


@pytest.mark.parametrize("names", [("Gradient Gang", "Neural Ninjas"), ("Al Poe", "Jo Roe")])
def test_moodle_feedback_is_not_addressed_without_a_worksheet(course, names):
    if names[0] == "Al Poe":  # Groups can be named after enrolled students.
        import_roster(course, make_group_worksheet(first_id=31))
    collect_download(
        course, {make_moodle_path(name, number): b"" for number, name in enumerate(names, 11)}
    )
    recipients, output = build_feedback_zip(course)
    assert recipients is None and "--moodle WORKSHEET" in output


def test_collect_deletes_a_feedback_zip_with_outdated_addresses(course):
    collect_download(course, GROUP_FILES)
    assert build_feedback_zip(course)[0] is None
    stale_zip = course / "returns" / f"{LAB}.zip"
    stale_zip.parent.mkdir(exist_ok=True)
    stale_zip.write_bytes(b"addressed to participants 11 and 12")
    options = "--moodle", write_grade_file(course, make_group_worksheet())
    assert "gdlabs feedback" in collect_download(course, GROUP_FILES, *options)
    assert not stale_zip.exists()
    expected = {"11": "neural-ninjas", "12": "gradient-gang", "13": "gradient-gang"}
    assert build_feedback_zip(course)[0] == expected
    collect_download(course, GROUP_FILES)
    assert stale_zip.exists() and build_feedback_zip(course)[0] == expected


def test_address_that_a_released_version_guessed_is_not_used(course):
    collect_download(course, {make_moodle_path("Gradient Gang", 11): b""})
    path = course / "submitted" / "gradient-gang" / LAB / ".collected.json"
    metadata = json.loads(path.read_text())
    metadata.pop("version", None)
    metadata["sender"]["reply_to"] = {"11": "Gradient Gang"}
    path.write_text(json.dumps(metadata))
    assert build_feedback_zip(course)[0] is None


@pytest.mark.parametrize(("second_email", "student_count"), [("b@x.edu", 2), ("a@x.edu", 1)])
def test_moodle_labs_are_joined_only_by_their_worksheets(course, second_email, student_count):
    add_lab(course)
    downloads = [(LAB, 1, "a@x.edu"), (OTHER_LAB, 12, second_email)]
    for lab, number, _ in downloads:
        output = collect_download(
            course, {make_moodle_path("Alex Kim", number): lab.encode()}, lab=lab
        )
    assert (
        list_submitters(course) != list_submitters(course, OTHER_LAB)
        and "--moodle WORKSHEET" in output
    )
    for lab, number, email in downloads:
        worksheet = write_grade_file(
            course, [WORKSHEET_HEADER, make_worksheet_row(number, "Alex Kim", email)]
        )
        files = {make_moodle_path("Alex Kim", number): lab.encode()}
        collect_download(course, files, "--moodle", worksheet, lab=lab)
        assert load_student_details(course)[list_submitters(course, lab)[0]][2] == email
    assert len(load_student_details(course)) == student_count


@pytest.mark.parametrize("command", ["roster", "export"])
def test_late_moodle_namesake_is_noticed_in_any_worksheet(course, command):
    import_roster(course, [WORKSHEET_HEADER, make_worksheet_row(1, "Alex Kim", "a@x.edu")])
    collect_download(course, {make_moodle_path("Alex Kim", 12): b"second"})
    set_score(course, "alex-kim", 2)
    first_id = 11 if command == "export" else 21
    rows = [
        make_worksheet_row(i, "Alex Kim", f"{login}@x.edu")
        for i, login in enumerate("ab", first_id)
    ]
    if command == "export":
        assert export_column(course, "moodle", [WORKSHEET_HEADER, *rows], 4)[0] == ["", "2"]
    else:
        import_roster(course, [WORKSHEET_HEADER, *rows])
    scores = export_scores(course)
    assert (scores["alex-kim"], scores["alex-kim-12"]) == ("missing", "2")


def test_reused_moodle_id_does_not_replace_another_students_work(course):
    collect_download(course, {make_moodle_path("Jane Doe", 1): b"jane"})
    collect_download(course, {make_moodle_path("Al Poe", 1): b"al"}, day=2)
    assert {
        name: read_submitted_files(course, name)[NOTEBOOK_NAME] for name in list_submitters(course)
    } == {
        "jane-doe": b"jane",
        "al-poe": b"al",
    }


@pytest.mark.parametrize("collect_with_worksheet", [True, False])
def test_moodle_group_members_have_the_groups_score(course, collect_with_worksheet):
    rows = make_group_worksheet()
    collect_download(
        course, GROUP_FILES, *["--moodle", write_grade_file(course, rows)] * collect_with_worksheet
    )
    set_score(course, "gradient-gang", 2)
    set_score(course, "neural-ninjas", 1)
    assert export_column(course, "moodle", rows, 4)[0] == ["1", "2", "2"]
    scores = export_scores(course)
    assert [scores[name] for name in ("al-poe", "jo-roe", "di-lee")] == ["1", "2", "2"]


@pytest.mark.parametrize("first_with_worksheet", [True, False])
def test_moodle_group_named_after_a_student_is_not_that_student(course, first_with_worksheet):
    rows = make_group_worksheet([("Al Poe", "Jo Roe"), ("Jo Roe", "Idle")])
    import_roster(course, rows)
    files, options = (
        {make_moodle_path("Jo Roe", 5): b""},
        ["--moodle", write_grade_file(course, rows)],
    )
    collect_download(course, files, *options * first_with_worksheet)
    collect_download(course, files, *options)
    set_score(course, list_submitters(course)[0], 2)
    scores = export_scores(course)
    assert (scores["al-poe"], scores["jo-roe"]) == ("2", "missing")


def test_moodle_groups_are_recorded_for_each_lab(course):
    add_lab(course)
    collect_download(
        course, GROUP_FILES, "--moodle", write_grade_file(course, make_group_worksheet())
    )
    changed_groups = [("Al Poe", "Gradient Gang"), ("Jo Roe", "Neural Ninjas"), MEMBERS[2]]
    worksheet = write_grade_file(course, make_group_worksheet(changed_groups, first_id=21))
    collect_download(course, GROUP_FILES, "--moodle", worksheet, lab=OTHER_LAB)
    assert load_groups(open_course(course)) == {
        LAB: {"gradient-gang": ["di-lee", "jo-roe"], "neural-ninjas": ["al-poe"]},
        OTHER_LAB: {"gradient-gang": ["al-poe", "di-lee"], "neural-ninjas": ["jo-roe"]},
    }


USERS = [("ap", "Al", "Poe", ""), ("jr", "Jo", "Roe", ""), ("dl", "Di", "Lee", "")]
GROUP_DOWNLOADS = {
    "canvas": (
        make_canvas_rows(
            *((4101 + i, f"{user[2]}, {user[1]}", user[0], "A") for i, user in enumerate(USERS))
        ),
        "Group",
        "teamred_4101_7001_a",
    ),
    "blackboard": (
        make_blackboard_rows(*USERS),
        "Group",
        "Lab_Team Red_attempt_2025-10-01-10-00-00_a",
    ),
    "brightspace": (
        make_brightspace_rows(*USERS),
        "Lab teams",
        make_brightspace_path("Team Red", 5),
    ),
}


@pytest.mark.parametrize("roster_first", [True, pytest.param(False, marks=pytest.mark.long)])
@pytest.mark.parametrize("lms", GROUP_DOWNLOADS)
def test_group_named_in_a_grade_file_shares_its_score(course, lms, roster_first):
    user_rows, heading, path = GROUP_DOWNLOADS[lms]
    rows = add_column(user_rows, heading, ["Team Red", "Team Red", "Blue"])
    if roster_first:
        import_roster(course, rows)
    files = {path: b""}
    if lms == "blackboard":
        files[path.replace("Team Red", "Another")] = b""
    collect_download(course, files)
    set_score(
        course,
        next(student_id for student_id in list_submitters(course) if student_id != "Another"),
        2,
    )
    assert export_column(course, lms, rows)[0][-3:] == ["2", "2", ""]
    run_gdlabs(course, "export")
    scores = {row["last_name"]: row["score"] for row in read_csv_rows(course)}
    assert [scores[name] for name in ("Poe", "Roe", "Lee")] == ["2", "2", ""]

    changed_groups = add_column(user_rows, heading, ["Team Red", "Blue", "Team Red"])
    cells, output = export_column(course, lms, changed_groups)
    assert cells[-3:] == ["2", "", ""] and "another group" in output
    collect_download(course, files, "--force")
    assert export_column(course, lms, changed_groups)[0][-3:] == ["2", "", "2"]


def test_brightspace_group_with_a_students_id_and_surname_is_not_that_student(course):
    add_lab(course)
    rows = add_column(make_brightspace_rows(*USERS), "Teams", ["Blue", "Team Poe", "Team Poe"])
    import_roster(course, rows)
    collect_download(course, {make_brightspace_path("Al Poe", 5): b""}, lab=OTHER_LAB)
    for _ in range(2):
        collect_download(course, {make_brightspace_path("Team Poe", 5): b""})
    set_score(course, list_submitters(course)[0], 2)
    assert export_column(course, "brightspace", rows)[0] == ["", "2", "2"]
    assert list_submitters(course, OTHER_LAB) == ["al-poe-ap"]


def test_group_name_in_two_brightspace_categories_is_not_resolved(course):
    rows = add_column(make_brightspace_rows(*USERS), "Labs", ["Group 1", "Group 1", "Group 2"])
    import_roster(course, add_column(rows, "Project", ["Group 2", "Group 1", "Group 1"]))
    assert "several groups" in collect_download(course, {make_brightspace_path("Group 1", 5): b""})
    set_score(course, "group-1-5", 2)
    assert [name for name, score in export_scores(course).items() if score == "2"] == ["group-1-5"]


TRANSLATIONS = {
    "de": (
        "ID|Vollständiger Name|E-Mail-Adresse|Abteilung|Status|Abgabebeginn|Fälligkeitsdatum|"
        "Letzte Abgabemöglichkeit|Gruppe|Bewerter/in|Bewertung|Bestwertung|"
        "Bewertung kann geändert werden|Zuletzt geändert (Abgabe)|Zuletzt geändert (Bewertung)",
        "Teilnehmer/in{}|{}|{}|Physik|{}||Freitag, 10. Oktober 2025, 12:00||{}|Eva Lang||12,00|Ja|"
        "Donnerstag, 9. Oktober 2025, 11:59|-",
        ("Zur Bewertung abgegeben", "Entwurf (nicht abgegeben)"),
    ),
    "fr": (
        "Identifiant|Nom complet|Adresse de courriel|Département|Statut|Ouverture|Date limite|"
        "Date butoir|Groupe|Évaluateur|Note|Note maximale|La note peut être modifiée|"
        "Dernière modification (travail remis)|Dernière modification (note)",
        "Participant{}|{}|{}|Physique|{}|lundi 6 octobre 2025, 08:00|-|-|{}|Eva Lang||12,00|Oui|"
        "jeudi 9 octobre 2025, 11:59|-",
        ("Remis pour évaluation", "Brouillon (non remis)"),
    ),
}


@pytest.mark.parametrize("language", ["de", pytest.param("fr", marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "omitted_columns", [(3, 9), (), (5, 6, 7), (2, 3, 9)], ids=lambda indexes: f"without {indexes}"
)
def test_translated_group_worksheet_with_optional_columns(course, language, omitted_columns):
    headings, template, (submitted, draft) = TRANSLATIONS[language]
    lines = [headings]
    for number, (name, group) in enumerate(MEMBERS, 11):
        status = draft if group == "Neural Ninjas" else submitted
        lines.append(template.format(number, name, f"{number}@x.edu", status, group))
    rows = [
        [cell for index, cell in enumerate(line.split("|")) if index not in omitted_columns]
        for line in lines
    ]
    collect_download(course, GROUP_FILES, "--moodle", write_grade_file(course, rows))
    assert list_submitters(course) == ["gradient-gang"]
    set_score(course, "gradient-gang", 2)
    assert export_column(course, "moodle", rows, -5)[0] == ["", "2", "2"]
    assert export_scores(course)["jo-roe"] == "2"
