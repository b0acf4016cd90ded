"""Implement `gdlabs demo`: create a course with a simulated class, and grade it.

All of the answers are simulated. No real student wrote any of them.
"""

import shlex
import tempfile
from functools import partial
from pathlib import Path

from autograder.authoring.lab import Lab, load_lab
from autograder.authoring.marking_guide import parse_guide
from autograder.course.directory import open_course
from autograder.distribution.scaffolding import init_course
from autograder.grading.simulation import simulate_class, strip_solution_markers
from autograder.reports.feedback.writer import write_feedback
from autograder.reports.terminal_summary import grade_with_progress
from autograder.sandbox.policy import get_confinement_error
from autograder.utils.errors import UserError

LAB = "02_linear_regression"
CLASS_SIZE = 30
QUESTION = "why_it_diverges"
_COPIED_ANSWER = (
    "The update is so large that it jumps over the minimum and lands on the opposite slope, higher "
    "than it began, so w flips its sign. There the derivative is bigger, so the next jump is too."
)
_WRITTEN_ANSWERS = [
    r"Each step is $\alpha \frac{\partial J}{\partial w}$, and with $\alpha = 0.8$ it carries $w$ "
    "past the minimum to a higher point on the other side, so the sign of $w$ flips. The slope is "
    "steeper there, so the next step is longer still.",
    "Alpha is too large.",
    _COPIED_ANSWER,
    "",
    "It overshoots the minimum every time. That is why w goes positive, negative, positive.",
    "The learning rate is too high, so gradient descent diverges.",
    "alpha is too large.",
    "Further from the minimum the gradient is larger, so each step is larger than the last.",
    "It is stuck in a local minimum and cannot get out.",
    r"Near the minimum $J \approx \tfrac{c}{2}(w - w^*)^2$, so a step does"
    "\n\n"
    r"$$w - w^* \leftarrow (1 - \alpha c)\,(w - w^*).$$"
    "\n\n"
    "Here the factor is below $-1$: the sign flips, and the distance and the gradient grow.",
    "Downhill is only true where you stand. The step is too long, crosses the valley and ends "
    "higher on the far wall, which is why w changes sign.",
    "ALPHA IS TOO  LARGE.",
    "",
    _COPIED_ANSWER,
    "The sign of w alternates because we overshoot the minimum. I do not know why the steps grow.",
    "We should subtract the gradient but the code adds it, so it goes uphill.",
    "The learning rate is too high, so the cost goes up instead of down.",
    "1. The step overshoots, so `w` ends up on the other side and **higher**.\n"
    "2. Higher up the bowl is steeper.\n"
    "3. Step = alpha × slope, so the next one is longer.",
    "The gradient gets larger and larger, so the steps get larger and larger.",
    "It overshoots the minimum every time, and that is why w goes from positive to negative.",
    "Alpha grows at every step, so the steps get longer.",
    "Like a ball thrown hard across a bowl: it lands higher on the other side (w changes sign), "
    "where the wall is steeper, so the next throw is harder.",
    "",
    "Alpha is too large.",
    _COPIED_ANSWER.replace("so large", "so big").replace("it began", "it started"),
    "When $w<0$ the gradient is negative and when $w>0$ it is positive, so it bounces across the "
    r"minimum. Each bounce ends further out, where $|\nabla J|$ is larger, so the next is longer.",
    "The numbers get too big for the computer, so there are rounding errors.",
    "It is stuck in a local minimum.",
    "The learning rate is too high, so it overshoots the minimum and lands on the other side.",
]
# Faults that no spec lists, by student index, so that the demo also shows fault localization.
_INJECTED_FAULTS = {
    2: ("compute_gradient", "dj_db += error", "dj_db += x[i]"),
    7: ("compute_cost", "error**2", "error * y[i]"),
    18: ("compute_gradient", "error * x[i]", "error * w"),
}


def _make_demo_answers(
    lab: Lab, student_index: int, simulated_answers: dict[str, str]
) -> dict[str, str]:
    """Return a student's answers. Written ones vary in quality, with duplicates and blanks.

    The last student's written answer is a copy of the model answer.
    """
    written_answers = [*_WRITTEN_ANSWERS, parse_guide(lab.questions[QUESTION].source).model_answer]
    answers = simulated_answers | {QUESTION: written_answers[student_index]}
    if student_index in _INJECTED_FAULTS:
        exercise_name, correct_code, faulty_code = _INJECTED_FAULTS[student_index]
        answers[exercise_name] = strip_solution_markers(
            lab.get_reference_source(exercise_name)
        ).replace(correct_code, faulty_code)
    return answers


def run_demo(directory: Path | None) -> None:
    """Create and grade the demo course in `directory`, or in a temporary one if it is None."""
    directory = (directory or Path(tempfile.mkdtemp(prefix="gdlabs-demo-"))).resolve()
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UserError(f"{directory} is not empty. Name a new directory, or omit DIR.")
    print(f"Making a course with a simulated class of {CLASS_SIZE} in {directory}\n")
    init_course(directory, [LAB])
    course = open_course(directory)
    lab = load_lab(LAB)
    simulate_class(course, lab, CLASS_SIZE, rewrite_answers=partial(_make_demo_answers, lab))
    course.settings.unconfined = bool(get_confinement_error())  # The simulated code is trusted.
    grade_with_progress(course, LAB)
    write_feedback(course, LAB)
    print(f"\nFeedback pages: {course.get_directory('feedback', LAB, '*') / LAB}.html")
    print("\nTo mark the written answers, and give partial credit by mistake:")
    print(f"  cd {shlex.quote(str(directory))}\n  gdlabs mark {LAB}")
