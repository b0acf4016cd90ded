"""Handouts in a real kernel with Colab's library versions. Colab's own front end is not run."""

import json
from dataclasses import replace

import pytest
from support.colab import install_environment, start_kernel
from support.courses import LAB, load_references
from support.handouts import make_handout
from support.module_labs import (
    MODULE_LAB,
    MODULE_PATH,
    STUDENT_MODULE,
    WRONG_MODULE,
    write_module_lab,
)

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.distribution.handout import build_handouts
from autograder.distribution.released_lab import load_released_labs
from autograder.utils.paths import list_shipped_labs
from gdutils.explorers.base import WIDGET_MIME_TYPE

pytestmark = pytest.mark.long

WRONG_PREDICT = "def predict(x, w, b):\n    return w * x - b"


@pytest.fixture(scope="module")
def python():
    return install_environment()


@pytest.fixture
def kernel(python, tmp_path):
    with start_kernel(python, tmp_path) as kernel:
        yield kernel


def list_contents(messages, message_type):
    return [message["content"] for message in messages if message["msg_type"] == message_type]


def get_text(messages, mime_type="text/plain"):
    texts = [content["text"] for content in list_contents(messages, "stream")]
    texts += [item["data"].get(mime_type, "") for item in list_contents(messages, "display_data")]
    return "".join(texts)


def run_handout(kernel, notebook):
    """Run the code cells, assert that none raises or warns, and return each one's messages."""
    cell_messages = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            messages = kernel.run_cell(cell["source"], cell["id"])
            streams = list_contents(messages, "stream")
            assert list_contents(messages, "error") == [], cell["id"]
            assert [stream for stream in streams if stream["name"] == "stderr"] == [], cell["id"]
            cell_messages.append(messages)
    return cell_messages


def count_working_explorers(kernel, messages):
    """Assert that a slider redraws the explorer in `messages`. Return 0 if there is none."""
    bundles = [content["data"] for content in list_contents(messages, "display_data")]
    views = [bundle[WIDGET_MIME_TYPE] for bundle in bundles if WIDGET_MIME_TYPE in bundle]
    if not views:
        return 0
    states = {
        item["comm_id"]: item["data"]["state"] for item in list_contents(messages, "comm_open")
    }
    for update in list_contents(messages, "comm_msg"):
        states[update["comm_id"]] |= update["data"]["state"]
    box = states[views[0]["model_id"]]
    image_id = box["children"][1].removeprefix("IPY_MODEL_")
    slider_id = next(key for key, state in states.items() if "SliderModel" in state["_model_name"])
    slider = states[slider_id]
    value = slider["min"] if slider["value"] == slider["max"] else slider["max"]
    replies = kernel.update_widget(slider_id, value=value)
    (image_update,) = [reply for reply in replies if reply["content"].get("comm_id") == image_id]
    assert bytes(image_update["buffers"][0]).startswith(b"\x89PNG")
    return len(views)


@pytest.mark.parametrize("lab", list_shipped_labs())
def test_solved_handout_runs_with_working_explorers(lab, kernel):
    notebook = make_handout(lab, **load_references(lab))
    cell_messages = run_handout(kernel, notebook)
    assert get_text(cell_messages[0]).startswith("Ready.")
    total = sum(load_lab(lab).points.values())
    assert get_text(cell_messages[-1]).startswith(f"{total:g} of {total:g} points")
    explorer_count = sum(count_working_explorers(kernel, messages) for messages in cell_messages)
    assert bool(explorer_count) == ("gdutils.explorers" in json.dumps(notebook["cells"][1:]))


def test_failed_check_is_explained_and_passed_answer_gets_a_quiz(kernel):
    kernel.run_cell(make_handout(LAB)["cells"][0]["source"])
    kernel.run_cell(f"import numpy as np\nfrom gdutils import check, start_quiz\n{WRONG_PREDICT}")
    messages = kernel.run_cell('check("predict", predict)')
    assert "predict: not yet" in get_text(messages) and not list_contents(messages, "error")
    assert "w * x - b" in get_text(messages)
    kernel.run_cell(load_references(LAB)["predict"])
    assert "<details" in get_text(kernel.run_cell('quiz = start_quiz("predict")'), "text/html")
    assert get_text(kernel.run_cell('quiz.answer(1, "A")'))[0] in "✓✗"


def test_drafted_spec_explains_only_a_failed_test(kernel):
    (lab,) = load_released_labs(None, [LAB])
    name = f"gdutils/cases/{LAB}/predict.json"
    draft = json.dumps(json.loads(lab.support_files[name]) | {"draft": True}).encode()
    (content,) = build_handouts(
        replace(lab, support_files=lab.support_files | {name: draft})
    ).values()
    kernel.run_cell("".join(json.loads(content)["cells"][0]["source"]))
    kernel.run_cell(f"from gdutils import check\n{WRONG_PREDICT}")
    assert get_text(kernel.run_cell('check("predict", predict)\nassert True')) == ""
    messages = kernel.run_cell('check("predict", predict)\nassert predict(1, 1, 1) == 2')
    assert [error["ename"] for error in list_contents(messages, "error")] == ["AssertionError"]
    assert "w * x - b" in get_text(messages)


def test_edited_answer_module_is_reloaded(kernel, custom_course):
    write_module_lab(custom_course)
    answers = {"gdlabs-module-0": f"%%module {MODULE_PATH}\n{STUDENT_MODULE}"}
    cell_messages = run_handout(
        kernel, make_handout(MODULE_LAB, open_course(custom_course), **answers)
    )
    assert "distances: passed" in "".join(map(get_text, cell_messages))
    kernel.run_cell(f"%%module {MODULE_PATH}\n{WRONG_MODULE}", "gdlabs-module-0")
    assert "points + query" in get_text(kernel.run_cell('check("distances", distances)'))
