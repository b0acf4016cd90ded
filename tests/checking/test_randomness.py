"""Student code draws the same random numbers in a notebook's check and in a separate process."""

import os
import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from support import exercises

from gdutils.checking.invocation import invoke_answer
from gdutils.execution.process import spawn_process
from gdutils.execution.runner import Step, run_steps
from gdutils.notebook.limits import Limits

SETUP = """
import os, random, secrets, uuid
import numpy as np
from concurrent.futures import ThreadPoolExecutor
unseeded, advanced = np.random.default_rng(), np.random.default_rng(0)
advanced.random(os.getpid() % 1000)
legacy, standard = np.random.RandomState(), random.Random()
def draw_from_default(rng=np.random.default_rng()):
    return rng.random()
def draw_from_keyword(*, rng=random.Random()):
    return rng.random()
draw_from_closure = (lambda rng: lambda: rng.random())(np.random.default_rng())
"""
DRAWS = [
    "random.random()",
    "random.gauss(0, 1)",
    "np.random.randn()",
    "np.random.default_rng().random()",
    "np.random.Generator(np.random.Philox()).random()",
    "np.random.RandomState().rand()",
    "random.Random().random()",
    "random.SystemRandom().random()",
    "random.seed() or random.random()",
    "np.random.seed() or np.random.rand()",
    "secrets.token_hex()",
    "os.urandom(8).hex()",
    "str(uuid.uuid4())",
    "ThreadPoolExecutor().submit(lambda: np.random.default_rng().random()).result()",
    "unseeded.random()",
    "advanced.random()",
    "legacy.randn()",
    "standard.random()",
    "draw_from_default()",
    "draw_from_keyword()",
    "draw_from_closure()",
]
ALL_DRAWS = f"[{', '.join(DRAWS)}]"
ANSWER = f"{SETUP}\ndef f(x):\n    return {ALL_DRAWS}"
# Has the part of PyTorch's interface that seeding uses, and starts from a varying state.
FAKE_TORCH = """
import os
class Generator:
    state = os.getpid()
    def manual_seed(self, seed): self.state = seed
    def get_state(self): return self.state
    def set_state(self, state): self.state = state
default_generator = Generator()
def rand():
    default_generator.state += 1
    return default_generator.state
"""


def get_values(answer, case_count=1, **options):
    call_results = invoke_answer(
        answer, "", [{"x": x} for x in range(case_count)], **options
    ).call_results
    assert [call_result.message for call_result in call_results] == [""] * case_count
    return [call_result.value for call_result in call_results]


@pytest.mark.parametrize("draw", DRAWS)
def test_every_case_starts_from_the_same_state(draw):
    source = f"{SETUP}\ndef f(x):\n    return {draw}, {draw}"
    first, second = get_values(exercises.run_cell(source)["f"], case_count=2)
    assert first == second == get_values(exercises.run_cell(source)["f"])[0]
    assert first[0] != first[1]


def test_another_seed_changes_every_draw():
    answer = exercises.run_cell(ANSWER)["f"]
    (default_values,), (reseeded_values,) = get_values(answer), get_values(answer, seed=1)
    assert all(a != b for a, b in zip(default_values, reseeded_values, strict=True))
    assert len(set(default_values)) == len(default_values)


def test_an_explicit_seed_keeps_its_sequence():
    def draw(x):
        return random.Random(x).random(), np.random.default_rng(x).random()

    assert get_values(draw, case_count=2) == [list(draw(0)), list(draw(1))]


def test_a_check_restores_the_notebooks_generators():
    namespace = exercises.run_cell(ANSWER)

    def draw_after(action):
        random.seed(5), np.random.seed(5)
        namespace["advanced"].bit_generator.state = np.random.PCG64(5).state
        namespace["legacy"].seed(5), namespace["standard"].seed(5)
        namespace["legacy"].randn()  # Caches a second normal deviate.
        action()
        draws = "random.random(), np.random.rand(), advanced.random(), legacy.randn(), "
        return eval(draws + "standard.random()", namespace)

    assert draw_after(lambda: get_values(namespace["f"])) == draw_after(lambda: None)


def test_entropy_is_real_after_a_check_and_in_threads_that_predate_it():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        first, second = get_values(lambda x: pool.submit(secrets.token_hex).result(), case_count=2)
    assert first != second
    later_draws = [(get_values(abs), os.urandom(8), random.Random().random())[1:] for _ in range(2)]
    assert all(a != b for a, b in zip(*later_draws, strict=True))


def test_cells_and_checks_repeat_in_another_process_and_match_the_notebook(tmp_path):
    (tmp_path / "torch.py").write_text(FAKE_TORCH)
    suite = exercises.make_suite(abs, {"x": 0})
    steps = [
        Step(0, ANSWER),
        Step(1, "f", suite),
        Step(2, f"{ALL_DRAWS[: ALL_DRAWS.index(', unseeded')]}, hash('text')]", returns_value=True),
        Step(3, "import torch\ntorch.rand()", returns_value=True),
        Step(4, "lambda x: torch.rand()", exercises.make_suite(abs, {"x": 0}, {"x": 1})),
        Step(5, "torch.rand()", returns_value=True),
    ]
    launch = partial(spawn_process, tmp_path, os.environ | {"PYTHONHASHSEED": "random"})
    first, second = (run_steps(steps, launch, Limits()) for _ in range(2))
    assert first == second and not any(result.failure for result in first)
    assert [first[1].invocation.call_results[0].value] == get_values(
        exercises.run_cell(ANSWER)["f"]
    )
    assert len({call_result.value for call_result in first[4].invocation.call_results}) == 1
    assert first[5].value == first[3].value + 1
