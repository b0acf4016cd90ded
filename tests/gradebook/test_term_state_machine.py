"""Stateful tests: after each random step, every output that shows a score must match a model.

The model shares no code with the product. It executes the answers, and associates each manual grade
with their source.
"""

import csv
import json
import math
import re
import shutil
import tempfile
import zipfile
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.gradebook_course import (
    COMMENT_CELLS,
    LAB,
    POINTS,
    CourseDriver,
    NotebookSources,
    make_notebook,
)

from autograder.gradebook.cell_results import ManualGrade
from autograder.gradebook.deadlines import set_due_date
from autograder.gradebook.status import load_lab_summary
from autograder.grading.batch import grade_lab
from autograder.lms.export import export_grades, export_to_grade_file
from autograder.lms.feedback_archive import write_feedback_archive
from autograder.lms.roster import import_roster
from autograder.lms.submission_import import collect_submissions
from autograder.manual_grading.handlers import run_action
from autograder.manual_grading.service import ManualGradingService
from autograder.manual_grading.views import compute_handle
from autograder.release.builder import update_release
from autograder.reports.feedback.writer import read_feedback, write_feedback
from autograder.reports.lab_report import write_report
from autograder.utils.errors import UserError

START_TIME = datetime(2027, 10, 10, 12)
TRUNCATED = None  # Used instead of `NotebookSources` for a truncated notebook.
EDITS = [
    *({"helper": f"def factor():\n    return {value}"} for value in (2, 3)),
    *(
        {"double": text}
        for text in (NotebookSources().double, "double = lambda x: x + x", "double = abs")
    ),
    *({"quad": text} for text in (NotebookSources().quad, "quad = lambda x: double(double(x))")),
    *({"why": text} for text in (NotebookSources().why, "No idea.")),
    *({"scratch": f"print({value})"} for value in (1, 2)),
]
student_ids, grade_ids = st.sampled_from(["ada", "bob"]), st.sampled_from(list(POINTS))
due_dates = st.integers(-2, 4).map(lambda days: START_TIME + timedelta(days))


def serialize_notebook(sources):
    return make_notebook(sources) if sources else make_notebook(NotebookSources())[:200]


def get_dependencies(sources, grade_id):
    if sources is TRUNCATED:
        return TRUNCATED
    double = (sources.double, sources.helper if "factor" in sources.double else "")
    quad = (sources.quad, double if "double" in sources.quad else "")
    return {"test_double": double, "test_quad": quad, "why": sources.why}[grade_id]


def is_test_passed(sources, grade_id):
    namespace = {}
    exec("\n".join([sources.helper, sources.double, sources.quad]), namespace)
    return namespace["double"](3) == 6 if grade_id == "test_double" else namespace["quad"](3) == 12


@dataclass
class ExpectedGrade:
    manual_score: float | None = None
    extra_credit: float | None = None
    comment: str = ""
    scored_state: tuple = ()  # The sources and maximum points.
    commented_state: tuple = ()


@dataclass
class ExpectedStudent:
    submitted: tuple = (NotebookSources(), START_TIME)  # The sources and the timestamp.
    graded: tuple = (NotebookSources(), START_TIME)
    graded_points: dict = field(default_factory=POINTS.copy)
    last_readable: NotebookSources = field(default_factory=NotebookSources)
    extension: datetime | None = None
    expected_grades: dict = field(
        default_factory=lambda: {grade_id: ExpectedGrade() for grade_id in POINTS}
    )


class CourseModel:
    def __init__(self):
        self.students = {"ada": ExpectedStudent(), "bob": ExpectedStudent()}
        self.source_points, self.released_points, self.due_date = POINTS, POINTS, None

    def get_displayed_state(self, name, grade_id):
        """Return the sources and maximum points that are displayed for manual grading."""
        sources = self.students[name].graded[0]
        return get_dependencies(sources, grade_id), self.released_points[grade_id]

    def get_staleness(self, name, grade_id):
        """Return whether the score and extra credit are stale, and whether the comment is."""
        expected = self.students[name].expected_grades[grade_id]
        displayed_state = self.get_displayed_state(name, grade_id)
        has_points = expected.manual_score is not None or bool(expected.extra_credit)
        return (
            has_points and expected.scored_state != displayed_state,
            bool(expected.comment) and expected.commented_state != displayed_state,
        )

    def compute_score(self, name, grade_id):
        student = self.students[name]
        base_score, sources = student.expected_grades[grade_id].manual_score, student.graded[0]
        if base_score is None and sources and grade_id != "why":
            base_score = student.graded_points[grade_id] if is_test_passed(sources, grade_id) else 0
        if base_score is None or self.get_staleness(name, grade_id)[0]:
            return None
        return base_score + (student.expected_grades[grade_id].extra_credit or 0)

    def needs_manual_grade(self, name, grade_id):
        return self.compute_score(name, grade_id) is None or any(self.get_staleness(name, grade_id))

    def get_status(self, name):
        student = self.students[name]
        is_lab_unchanged = student.graded_points == self.released_points == self.source_points
        if student.submitted != student.graded or not is_lab_unchanged:
            return "not graded"
        if not any(self.needs_manual_grade(name, grade_id) for grade_id in POINTS):
            return "graded"
        return "to mark" if student.graded[0] else "needs attention"

    def get_deadline(self, name):
        return self.due_date and max(self.due_date, self.students[name].extension or self.due_date)

    def compute_final_score(self, name):
        if self.get_status(name) != "graded":
            return None
        time, deadline = self.students[name].graded[1], self.get_deadline(name)
        is_late = deadline and time > deadline
        days_late = math.ceil((time - deadline) / timedelta(1)) if is_late else 0
        raw_score = sum(self.compute_score(name, grade_id) for grade_id in POINTS)
        return raw_score * max(0, 1 - days_late / 10)


class GradingStateMachine(RuleBasedStateMachine):
    """Ada's submissions come from an LMS, and Bob's are copied directly into submitted/."""

    def __init__(self, template_directory):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp(dir=template_directory.parent))
        self.driver = CourseDriver(shutil.copytree(template_directory, self.directory / "course"))
        self.model = CourseModel()
        self.comment_counter = count(1)
        self.are_columns_current = True  # False after a change that bypassed gdlabs.

    def teardown(self):
        shutil.rmtree(self.directory)

    @rule(
        name=student_ids, edit=st.sampled_from([*EDITS, {}, TRUNCATED]), should_grade=st.booleans()
    )
    def resubmit_notebook(self, name, edit, should_grade):
        student = self.model.students[name]
        sources = TRUNCATED if edit is TRUNCATED else replace(student.last_readable, **edit)
        student.last_readable = sources or student.last_readable
        if name == "ada":
            student.submitted = sources, student.submitted[1] + timedelta(hours=7)
            collect_from_blackboard(self.driver, *student.submitted)
        else:
            student.submitted, self.are_columns_current = (sources, START_TIME), False
            self.driver.submit_notebook(name, serialize_notebook(sources))
        if should_grade:
            self.regrade_lab("*", force=False)

    @rule(student_pattern=st.sampled_from(["*", "*", "ada", "bob"]), force=st.booleans())
    def regrade_lab(self, student_pattern, force):
        self.driver.grade_submissions(student_pattern, force)
        self.model.released_points = self.model.source_points
        for name, student in self.model.students.items():
            if student_pattern in ("*", name):
                student.graded, student.graded_points = student.submitted, self.model.source_points
        self.are_columns_current = self.are_columns_current or student_pattern == "*"

    @rule(
        grade_id=grade_ids,
        points=st.sampled_from([1, 2, 5]),
        next_action=st.sampled_from([None, "release", "grade", "grade"]),
    )
    def edit_points(self, grade_id, points, next_action):
        self.model.source_points = self.model.source_points | {grade_id: points}
        self.driver.set_points(self.model.source_points)
        if next_action == "release":
            self.driver.release_lab()
            self.model.released_points = self.model.source_points
        elif next_action == "grade":
            self.regrade_lab("*", force=False)

    @rule(
        name=student_ids,
        grade_id=grade_ids,
        score=st.sampled_from([0, 0.5, 1, None]),
        use_page=st.booleans(),
    )
    def set_manual_score(self, name, grade_id, score, use_page):
        self.model.students[name].expected_grades[grade_id].manual_score = score
        self.save_grade(name, grade_id, use_page)

    @rule(
        name=student_ids,
        grade_id=grade_ids,
        extra_credit=st.sampled_from([1, 0.25, None]),
        use_page=st.booleans(),
    )
    def set_extra_credit(self, name, grade_id, extra_credit, use_page):
        self.model.students[name].expected_grades[grade_id].extra_credit = extra_credit
        self.save_grade(name, grade_id, use_page)

    @rule(name=student_ids, use_page=st.booleans())
    def grade_pending_cells(self, name, use_page):
        for grade_id, expected in self.model.students[name].expected_grades.items():
            if self.model.needs_manual_grade(name, grade_id):
                if expected.manual_score is None:
                    expected.manual_score = 1
                self.save_grade(name, grade_id, use_page)

    def save_grade(self, name, grade_id, use_page):
        """Save via the marking page or nbgrader's API. Both confirm the cell's whole grade."""
        expected = self.model.students[name].expected_grades[grade_id]
        expected.scored_state = expected.commented_state = self.model.get_displayed_state(
            name, grade_id
        )
        if use_page:
            self.driver.write_manual_grade(
                name,
                grade_id,
                ManualGrade(expected.manual_score, expected.extra_credit, expected.comment),
            )
        else:
            values = {
                "manual_score": expected.manual_score,
                "extra_credit": expected.extra_credit,
            }
            self.driver.set_grade_columns(name, grade_id, **values, needs_manual_grade=False)
            self.are_columns_current = False

    @rule(name=student_ids, grade_id=grade_ids)
    def add_comment(self, name, grade_id):
        expected = self.model.students[name].expected_grades[grade_id]
        expected.comment = f"Remark {next(self.comment_counter)}."
        expected.commented_state = self.model.get_displayed_state(name, grade_id)
        self.driver.set_grade_columns(name, grade_id, comment=expected.comment)
        self.are_columns_current = False

    @rule(
        date=due_dates | st.none(), interface=st.sampled_from(["gdlabs", "nbgrader db", "script"])
    )
    def move_due_date(self, date, interface):
        self.model.due_date = date
        if interface == "gdlabs":
            set_due_date(self.driver.course, LAB, str(date))
        elif interface == "nbgrader db":
            self.driver.run_db_assignment_add(date and str(date))
        else:
            with self.driver.course.open_gradebook() as gradebook:
                gradebook.update_or_create_assignment(LAB, duedate=date)
        self.are_columns_current = interface != "script"

    @rule(name=student_ids, days=st.sampled_from([1, 3, None]))
    def grant_extension(self, name, days):
        if self.model.due_date:
            date = self.model.due_date + timedelta(days) if days else None
            self.model.students[name].extension = date
            set_due_date(self.driver.course, LAB, str(date), name)

    @invariant()
    def check_export_matches_model(self):
        for name, row in self.driver.export_grades().items():
            self.assert_matches_model(name, row["status"], row["score"])
            for grade_id in POINTS:
                score = (
                    None
                    if row["status"] == "not graded"
                    else self.model.compute_score(name, grade_id)
                )
                assert parse_optional_float(row[grade_id]) == score

    @invariant()
    def check_report_matches_model(self):
        page = BeautifulSoup(write_report(self.driver.course, LAB).read_bytes(), "html.parser")
        for name in self.model.students:
            row = page.select_one(f'[data-student="{name}"]')
            self.assert_matches_model(name, row["data-status"], row.get("data-final"))

    @invariant()
    def check_feedback_matches_model(self):
        write_feedback(self.driver.course, LAB)
        for name, student in self.model.students.items():
            path = self.driver.course.get_directory("feedback", LAB, name) / f"{LAB}.html"
            assert path.exists() == (self.model.get_status(name) != "not graded")
            if not path.exists():
                continue
            page = BeautifulSoup(path.read_bytes(), "html.parser")
            score_element = page.select_one("#score")
            self.assert_matches_model(
                name, score_element["data-status"], score_element.get("data-final")
            )
            for grade_id, expected in student.expected_grades.items():
                section = page.select_one(f".part#{grade_id}")
                points = (
                    None
                    if self.model.needs_manual_grade(name, grade_id)
                    else self.model.compute_score(name, grade_id)
                )
                assert parse_optional_float(section.get("data-points")) == points
                if expected.comment:
                    _, is_comment_stale = self.model.get_staleness(name, grade_id)
                    assert (expected.comment in page.text) != is_comment_stale

    @invariant()
    def check_formgrader_matches_model(self):
        labels = {"graded": "graded", "not graded": "needs autograding"}
        assert self.driver.list_formgrader_labels() == {
            name: labels.get(self.model.get_status(name), "needs manual grading")
            for name in self.model.students
        }

    @invariant()
    def check_gradebook_matches_model(self):
        with self.driver.course.open_gradebook() as gradebook:
            for name, student in self.model.students.items():
                for grade_id, expected in student.expected_grades.items():
                    grade = gradebook.find_grade(grade_id, LAB, LAB, name)
                    comment = gradebook.find_comment(
                        COMMENT_CELLS[grade_id], LAB, LAB, name
                    ).manual_comment
                    assert (grade.manual_score, grade.extra_credit) == (
                        expected.manual_score,
                        expected.extra_credit,
                    )
                    assert (comment or "") == expected.comment
                submission, status = (
                    gradebook.find_submission(LAB, name),
                    self.model.get_status(name),
                )
                if name == "ada" and student.submitted != student.graded:
                    assert submission.needs_manual_grade or not self.are_columns_current
                if not self.are_columns_current or status == "not graded":
                    continue
                assert submission.needs_manual_grade == (status != "graded")
                assert submission.duedate == self.model.get_deadline(name)
                if status == "graded":
                    self.assert_matches_model(
                        name, status, submission.score - submission.late_submission_penalty
                    )

    def assert_matches_model(self, name, status, final_score):
        assert status == self.model.get_status(name)
        assert parse_optional_float(final_score) == pytest.approx(
            self.model.compute_final_score(name), abs=0.006
        )


def parse_optional_float(text):
    return None if text in (None, "") else float(text)


def collect_from_blackboard(driver, sources, time):
    path = driver.root.parent / "download.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            f"Lab_ada_attempt_{time:%Y-%m-%d-%H-%M-%S}_{LAB}.ipynb", serialize_notebook(sources)
        )
    collect_submissions(driver.course, LAB, path)


@pytest.fixture(scope="module")
def graded_template(tmp_path_factory):
    driver = CourseDriver(tmp_path_factory.mktemp("weeks") / "start").create()
    driver.release_lab()
    collect_from_blackboard(driver, NotebookSources(), START_TIME)
    driver.submit_notebook("bob", NotebookSources(), START_TIME)
    driver.grade_submissions()
    return driver.root


@pytest.mark.parametrize(
    ("example_count", "step_count"), [(2, 6), pytest.param(5, 30, marks=pytest.mark.long)]
)
def test_all_score_outputs_match_model_after_random_steps(
    graded_template, example_count, step_count
):
    hypothesis_settings = settings(
        max_examples=example_count,
        stateful_step_count=step_count,
        phases=[Phase.generate],  # Each step is too slow for shrinking.
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(
        seed(example_count)(lambda: GradingStateMachine(graded_template)),
        settings=hypothesis_settings,
    )


GROUP_LAB, QUESTION_KEY, CODE_POINTS = "teamwork", f"{LAB}/why", 3
# By login: the name and the group. Al is always enrolled, and the others are toggled.
ACCOUNTS = {
    "al": ("Al Poe", "Gradient Gang"),
    "jd1": ("Jane Doe", "Gradient Gang"),
    "jd2": ("Jane Doe", "Neural Ninjas"),
    "jd3": ("Jan\u00e9 DOE", "Neural Ninjas"),
}
GROUP_NAMES = ["Gradient Gang", "Neural Ninjas"]
lab_names = st.sampled_from([LAB, LAB, GROUP_LAB])
grader_names = st.sampled_from(["first", "second"])


def list_owners(sender):
    """Return the logins that share the work of `sender`, which is a login or a group's name."""
    return {login for login, (_, group) in ACCOUNTS.items() if sender in (login, group)}


def find_answer_numbers(content):
    return {int(number) for number in re.findall(rb"(?:Answer|Remark on) (\d+)", content)}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class SimulatedMoodle:
    """Participant ids differ from lab to lab, and group ids overlap with them."""

    lms, grade_heading = "Moodle", "Grade"

    def get_id(self, lab, sender):
        if sender in GROUP_NAMES:
            return 11 + GROUP_NAMES.index(sender)
        return (11 if lab == GROUP_LAB else 21) + list(ACCOUNTS).index(sender)

    def make_path(self, lab, sender, name, time):
        return f"{name}_{self.get_id(lab, sender)}_assignsubmission_file/{LAB}.ipynb"

    def make_row(self, lab, login):
        name, group = ACCOUNTS[login]
        return {
            "Identifier": f"Participant {self.get_id(lab, login)}",
            "Full name": name,
            "Email address": f"{login}@x.edu",
            **({"Group": group} if lab == GROUP_LAB else {}),
            "Grade": "",
            "Maximum Grade": "5",
        }

    def find_recipients(self, lab, path):
        return {login for login in ACCOUNTS if f"_{self.get_id(lab, login)}_" in path}


class SimulatedBrightspace:
    """Downloads and grade files share no id, and group ids overlap with user ids."""

    lms, grade_heading = "Brightspace", "{lab} Points Grade <Numeric MaxPoints:5>"

    def get_id(self, lab, sender):
        return 2 + GROUP_NAMES.index(sender) if lab == GROUP_LAB else 1 + [*ACCOUNTS].index(sender)

    def make_path(self, lab, sender, name, time):
        return f"{self.get_id(lab, sender)}-700 - {name} - {time:%b %d, %Y %I%M %p}/{LAB}.ipynb"

    def make_row(self, lab, login):
        name, group = ACCOUNTS[login]
        return {
            "Username": f"#{login}",
            "First Name": name.split()[0],
            "Last Name": name.split()[1],
            "Email": f"{login}@x.edu",
            "Teams": group,
            self.grade_heading.format(lab=lab): "",
        }

    def find_recipients(self, lab, path):
        senders = GROUP_NAMES if lab == GROUP_LAB else ACCOUNTS
        (sender,) = (
            candidate for candidate in senders if path.startswith(f"{self.get_id(lab, candidate)}-")
        )
        return list_owners(sender)


class LmsStateMachine(RuleBasedStateMachine):
    """A changing roster with duplicate names submits an individual and a group lab to two graders.

    Each submission has an answer number and each manual score is unique, so every score and
    feedback page can be traced to its owners.
    """

    def __init__(self, template_directory, server):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp(dir=template_directory.parent))
        self.course = CourseDriver(
            shutil.copytree(template_directory, self.directory / "course")
        ).course
        self.server, self.counter = server, count(1)
        self.enrolled_logins = ["al", "jd1"]
        self.listed_logins = set()  # The logins in any grade file that gdlabs has read.
        self.uploads = {LAB: {}, GROUP_LAB: {}}  # By sender: the answer number and the content.
        self.owners, self.manual_scores = {}, {}  # By answer number.
        self.open_pages = {}  # The displayed state, by grader name.

    def teardown(self):
        shutil.rmtree(self.directory)

    @initialize(has_roster=st.booleans(), late_login=st.sampled_from(["jd2", "jd3"]))
    def enrol_duplicate_name_after_import(self, has_roster, late_login):
        if has_roster:
            self.import_roster(LAB)
        self.toggle_enrolment(late_login)
        self.submit_notebook(LAB, -1, is_readable=True, has_worksheet=False)
        self.open_page("first", LAB, 0)
        self.open_page("second", LAB, 0)
        self.save_score("first")

    @rule(login=st.sampled_from(["jd1", "jd2", "jd3"]))
    def toggle_enrolment(self, login):
        self.enrolled_logins = sorted(set(self.enrolled_logins) ^ {login})

    @rule(lab=lab_names)
    def import_roster(self, lab):
        import_roster(self.course, self.write_grade_file(lab))

    @rule(
        lab=lab_names,
        index=st.integers(0, 3),
        is_readable=st.sampled_from([True, True, False]),
        has_worksheet=st.booleans(),
    )
    def submit_notebook(self, lab, index, is_readable, has_worksheet):
        """Upload a new submission, then collect and grade the LMS's whole download."""
        login = self.enrolled_logins[index % len(self.enrolled_logins)]
        answer_number = next(self.counter)
        sender = ACCOUNTS[login][1] if lab == GROUP_LAB else login
        content = make_notebook(NotebookSources(why=f"Answer {answer_number}."))
        if not is_readable:
            content = content[:200] + f" Answer {answer_number}".encode()
        self.uploads[lab][sender] = answer_number, content
        self.owners[answer_number] = list_owners(sender)
        path = self.directory / "download.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for sender, (answer_number, content) in self.uploads[lab].items():
                if list_owners(sender).intersection(self.enrolled_logins):
                    name = ACCOUNTS.get(sender, [sender])[0]
                    time = START_TIME + timedelta(hours=answer_number)
                    member = self.server.make_path(lab, sender, name, time)
                    archive.writestr(zipfile.ZipInfo(member, time.timetuple()[:6]), content)
        has_worksheet = has_worksheet and self.server.lms == "Moodle"
        worksheet = self.write_grade_file(lab) if has_worksheet else None
        collect_submissions(self.course, lab, path, worksheet)
        grade_lab(self.course, lab)

    @rule(grader_name=grader_names, lab=lab_names, index=st.integers(0, 3))
    def open_page(self, grader_name, lab, index):
        submissions = self.read_submissions(lab)
        if submissions:
            student = sorted(submissions)[index % len(submissions)]
            page, answer_number = self.send_action(lab, "get_marks"), submissions[student][0]
            displayed = {compute_handle(student): page["marks"][compute_handle(student)]}
            self.open_pages[grader_name] = (
                lab,
                student,
                answer_number,
                self.manual_scores.get(answer_number),
                displayed,
            )

    @precondition(lambda self: self.open_pages)
    @rule(grader_name=grader_names)
    def save_score(self, grader_name):
        """Assert that the save succeeds if and only if the page's work and score are current."""
        grader_name = grader_name if grader_name in self.open_pages else next(iter(self.open_pages))
        lab, student, answer_number, displayed_score, displayed = self.open_pages.pop(grader_name)
        is_same_work = self.read_submissions(lab).get(student, [None])[0] == answer_number
        points = next(self.counter) / 100
        try:
            response = self.send_action(
                lab,
                "save_mark",
                expected_marks=displayed,
                expected_rubric=[],
                item_numbers=[],
                adjustment=points,
                comment=f"Remark on {answer_number}.",
            )
        except UserError:  # The work has moved to its owner, and the student id is gone.
            response = {"conflict": "work"}
        is_up_to_date = is_same_work and self.manual_scores.get(answer_number) == displayed_score
        assert ("conflict" not in response) == is_up_to_date
        if is_up_to_date:
            self.manual_scores[answer_number] = points

    @rule(grader_name=grader_names, lab=lab_names, index=st.integers(0, 3))
    def open_page_and_save(self, grader_name, lab, index):
        self.open_page(grader_name, lab, index)
        if grader_name in self.open_pages:
            self.save_score(grader_name)

    @rule(lab=lab_names)
    def export_to_lms(self, lab):
        if not self.uploads[lab]:
            return
        path, expected = self.directory / "filled.csv", self.get_expected_scores(lab)
        try:
            export_to_grade_file(
                self.course, self.server.lms, self.write_grade_file(lab), path, lab
            )
        except UserError as error:
            assert "Nobody who submitted" in str(error) and expected["al"] is None
            return
        for login, row in zip(self.enrolled_logins, read_csv(path), strict=True):
            score = parse_optional_float(row[self.server.grade_heading.format(lab=lab)])
            if score is not None:
                self.assert_is_owner(login, self.find_answer_by_score(score))
            if login == "al":  # Nobody shares his name, so the match is unambiguous.
                assert score == pytest.approx(expected[login])

    @rule(lab=lab_names)
    def write_feedback_zip(self, lab):
        if self.uploads[lab]:
            write_feedback_archive(self.course, lab, read_feedback(self.course, lab).render_file)

    @invariant()
    def check_saved_scores_match_displayed_submissions(self):
        for lab in self.uploads:
            for answer_number, result in self.read_submissions(lab).values():
                assert result.score == self.manual_scores.get(answer_number)

    @invariant()
    def check_plain_export_credits_only_owners(self):
        export_grades(self.course, self.directory / "plain.csv")
        for row in read_csv(self.directory / "plain.csv"):
            if row["email"] and row["why"]:
                answer_number = self.find_answer_by_score(CODE_POINTS + float(row["why"]))
                self.assert_is_owner(row["email"].partition("@")[0], answer_number)

    @invariant()
    def check_feedback_zips_address_only_owners(self):
        for path in self.course.root.glob("returns/*.zip"):
            with zipfile.ZipFile(path) as archive:
                for name in archive.namelist():
                    recipients = self.server.find_recipients(path.stem, name)
                    for answer_number in find_answer_numbers(archive.read(name)):
                        assert recipients and recipients <= self.owners[answer_number]

    def assert_is_owner(self, login, answer_number):
        """Allow a student with the owner's name, but only until a grade file lists the owner."""
        owners = self.owners[answer_number]
        if login not in owners:
            (owner,) = owners
            assert owner not in self.listed_logins and ACCOUNTS[owner][0] == ACCOUNTS[login][0]

    def find_answer_by_score(self, score):
        points = pytest.approx(score - CODE_POINTS)
        (answer_number,) = (
            number for number, manual_score in self.manual_scores.items() if manual_score == points
        )
        return answer_number

    def get_expected_scores(self, lab):
        scores = dict.fromkeys(ACCOUNTS)
        for sender, (answer_number, content) in self.uploads[lab].items():
            if answer_number in self.manual_scores and content.endswith(b"}"):
                score = CODE_POINTS + self.manual_scores[answer_number]
                scores |= dict.fromkeys(list_owners(sender), score)
        return scores

    def read_submissions(self, lab):
        """Return, by student id, the answer number and the written question's result."""
        with self.course.open_gradebook() as gradebook:
            summaries = load_lab_summary(self.course, gradebook, lab).students
            results = {
                summary.student.id: summary.results[QUESTION_KEY]
                for summary in summaries
                if summary.is_current
            }
        submissions = {}
        for student, result in results.items():
            path = self.course.get_directory("submitted", lab, student) / f"{LAB}.ipynb"
            (answer_number,) = find_answer_numbers(path.read_bytes())
            submissions[student] = answer_number, result
        return submissions

    def send_action(self, lab, action, **values):
        with self.course.open_gradebook() as gradebook:
            service = ManualGradingService(self.course, gradebook, lab, {})
            return json.loads(
                json.dumps(run_action(service, action, {"key": QUESTION_KEY} | values))
            )

    def write_grade_file(self, lab):
        self.listed_logins.update(self.enrolled_logins)
        rows = [self.server.make_row(lab, login) for login in self.enrolled_logins]
        path = self.directory / "grade file.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path


@pytest.fixture(scope="module")
def empty_template(tmp_path_factory):
    driver = CourseDriver(tmp_path_factory.mktemp("term") / "start").create()
    shutil.copytree(driver.root / "source" / LAB, driver.root / "source" / GROUP_LAB)
    for lab in (LAB, GROUP_LAB):
        update_release(driver.course, lab)
    return driver.root


@pytest.mark.parametrize(
    "server_class", [SimulatedMoodle, pytest.param(SimulatedBrightspace, marks=pytest.mark.long)]
)
@pytest.mark.parametrize(
    ("example_count", "step_count"), [(2, 5), pytest.param(6, 30, marks=pytest.mark.long)]
)
def test_scores_and_feedback_are_attributed_to_their_owners(
    empty_template, server_class, example_count, step_count
):
    hypothesis_settings = settings(
        max_examples=example_count,
        stateful_step_count=step_count,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(example_count)(lambda: LmsStateMachine(empty_template, server_class()))
    run_state_machine_as_test(machine, settings=hypothesis_settings)
