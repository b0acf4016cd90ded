"""Mock functions leave no state behind, give true diagnoses, and cannot be bypassed."""

import autograd.numpy
import pytest

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab, run_cell
from autograder.utils.paths import list_shipped_labs
from gdutils.checking.arguments import decode_argument
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.standins.momentum import hidden_valley


def judge_answer(name, answer):
    exercise = load_suite(name)
    return evaluate_invocation(exercise, invoke_on_cases(exercise, answer))


def load_answer(name, source=None):
    return load_lab(load_suite(name).lab).evaluate_answer(name, source)


@pytest.mark.parametrize(
    "slip",
    [
        'ax.set_xlabel = "x"',
        "ax.plot = ax.scatter = None",
        'ax.xaxis.label.set_text = ""',
        'ax.set_yscale("log"); ax.set_prop_cycle(linestyle=["None"])',
        'ax.plot(["a", "b"], [1, 2])',
    ],
)
def test_what_one_answer_does_to_the_axes_does_not_reach_the_next(slip):
    faulty_answer = load_answer("plot_fit", f"def plot_fit(ax, x, y, model):\n    {slip}")
    assert judge_answer("plot_fit", faulty_answer).status == "failed"
    assert judge_answer("plot_fit", load_answer("plot_fit")).status == "passed"


@pytest.mark.parametrize("lab", list_shipped_labs())
def test_no_argument_that_can_be_altered_serves_two_calls(lab):
    for name in load_lab(lab).exercises:
        args = load_suite(name).cases[0].args
        for one, other in zip(
            decode_argument(args).values(), decode_argument(args).values(), strict=True
        ):
            assert one is not other or not (hasattr(one, "__dict__") or hasattr(one, "__setitem__"))


MSE = "def mse(x, y, w, b):\n    return np.mean(np.array((w * x + b - y) ** 2))"


def test_a_rebound_np_is_named_until_the_advice_is_followed():
    lab = load_lab("06_autograd")
    namespace = lab.build_namespace({})
    for cell in (f"import numpy as np\n{MSE}", MSE):
        run_cell(cell, namespace)
        assert (
            "run the notebook's first code cell again"
            in judge_answer("mse", namespace["mse"]).message
        )
        assert namespace["np"] is not autograd.numpy
    run_cell(next(cell.source for cell in lab.cells if cell.cell_type == "code"), namespace)
    assert judge_answer("mse", namespace["mse"]).status == "passed"


def test_rebound_np_is_not_blamed_for_another_mistake():
    source = "import numpy as np\nmse = lambda x, y, w, b: float(np.mean((w * x + b - y) ** 2))"
    assert judge_answer("mse", load_answer("mse", source)).cause.name == "wrapper taken off"


@pytest.mark.parametrize("name", ["network_output", "network_cost", "network_training"])
def test_the_notebook_gets_its_own_record_operation_back(name):
    namespace = load_lab("08_backprop").build_namespace({name: f"def {name}(*args): 1 / 0"})
    before = dict(namespace)
    assert judge_answer(name, namespace[name]).status == "failed"
    assert namespace == before


@pytest.mark.parametrize("name", load_lab("08_backprop").exercises)
def test_answer_defined_outside_the_notebook_gets_mock_functions(name):
    namespace = {}
    run_cell(f"import math\n{load_lab('08_backprop').get_reference_source(name)}", namespace)
    if name == "record_operation":  # It has to make a node of its own.
        namespace["Node"] = load_lab("08_backprop").build_namespace({})["Node"]
    assert judge_answer(name, namespace[name]).status == "passed"


def test_a_list_of_the_parameters_and_the_cost_is_no_order_for_training():
    source = load_lab("08_backprop").get_reference_source("network_training")
    source = source.replace("cost.backward()", "backward_pass([*parameters, cost])")
    assert (
        judge_answer("network_training", load_answer("network_training", source)).status == "failed"
    )


def test_a_position_among_the_finite_costs_does_not_find_the_best_rate():
    source = """
def sweep_rates(trial, lowest, highest):
    rates = [10.0**k for k in range(lowest, highest + 1)]
    costs = [trial(rate) for rate in rates]
    finite = [cost for cost in costs if np.isfinite(cost)]
    return rates, costs, rates[finite.index(min(finite))] if finite else None
"""
    cause = judge_answer("sweep_rates", load_answer("sweep_rates", source)).cause
    assert cause.name == "index into the finite costs"


def test_one_call_of_the_hidden_gradient_asks_about_one_point():
    with pytest.raises(ValueError, match="one point"):
        hidden_valley(0, [1.0, 2.0], 1, 25)([[1.0, 2.0], [3.0, 4.0]])
