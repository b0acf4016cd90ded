"""Test lab 8's engine against autograd, its quoted numbers, and its plots."""

import re
from types import SimpleNamespace

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from pytest import approx

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import is_passing
from gdutils.explorers.neuron import CORNERS, GATES
from gdutils.plots.backprop import plt_graph
from gdutils.standins.backprop import LiveNode

LAB = load_lab("08_backprop")
XOR = np.array(GATES["XOR"])
START = np.random.default_rng(7).normal(size=13)


def load_namespace(**answers):
    """The lab's names, with these answers in place of the references."""
    return SimpleNamespace(**LAB.build_namespace(answers))


ENGINE = load_namespace()
Node, Dual = ENGINE.Node, ENGINE.Dual


def create_node_chain(n):
    nodes = [Node(0.5, name="x")]
    for _ in range(min(n, 10_000) - 1):
        nodes.append(nodes[-1].tanh())
    return nodes


FIGURES = {"plt_graph": lambda n: plt_graph(create_node_chain(n), grads=True)}


def split_into_layers(p):
    return [p[0:2], p[2:4], p[4:6]], p[6:9], p[9:12], p[12]


def train(lab, start, steps):
    nodes = [lab.Node(number) for number in start]

    def compute_cost():
        return lab.network_cost(
            CORNERS, XOR, lambda x: lab.network_output(x, *split_into_layers(nodes))
        )

    costs = lab.network_training(nodes, compute_cost, 0.2, steps)
    return np.array([node.value for node in nodes]), costs


def compute_hidden_layer(p):
    return anp.tanh(anp.dot(CORNERS, anp.reshape(p[:6], (3, 2)).T) + p[6:9])


def compute_array_cost(p):
    return anp.mean((anp.dot(compute_hidden_layer(p), p[9:12]) + p[12] - XOR) ** 2)


@pytest.mark.parametrize("x", [-1.3, 0.0, 0.4])
def test_dual_numbers_agree_with_autograd(x):
    dual = Dual(x, 1)
    expected = autograd.value_and_grad(lambda x: x * anp.exp(x * x + 2))(x)
    assert dual * (dual * dual + Dual(2, 0)).exp() == approx(expected)


def test_the_engine_agrees_with_autograd_on_every_operator_and_on_a_second_pass():
    def f(a, b, exp, tanh):
        return tanh(2 - a * b) ** 3 + (1 + exp(-a)) * (b - 0.5) / 4 + 3 * a * a

    a, b = Node(0.7), Node(-0.4)
    expected = np.array(autograd.grad(f, (0, 1))(0.7, -0.4, anp.exp, anp.tanh))
    for _ in range(2):
        f(a, b, Node.exp, Node.tanh).backward()
        assert [a.grad, b.grad] == approx(expected)


@pytest.mark.parametrize("kind", [Node, LiveNode])
@pytest.mark.parametrize("power", [-1, 0, 0.5, 1.5])
def test_a_power_that_is_no_repeated_product_is_refused(kind, power):
    with pytest.raises(ValueError, match="power of a node"):
        kind(3) ** power


@pytest.mark.parametrize(
    ("name", "index"),
    [(name, i) for name in LAB.exercises for i in range(len(LAB.load_style_sources(name)))],
)
def test_style_that_passes_with_mocks_works_in_the_real_engine(name, index):
    lab = load_namespace(**{name: LAB.load_style_sources(name)[index]})
    assert lab.Dual(2, 1) * lab.Dual(0, 3).exp() == approx((2, 7))
    expected = START
    for _ in range(2):
        expected = expected - 0.2 * autograd.grad(compute_array_cost)(expected)
    assert train(lab, START, 2)[0] == approx(expected)


@pytest.mark.parametrize("name", LAB.exercises)
def test_no_exercise_depends_on_another_answer(name):
    disabled_answers = {other: f"{other} = None" for other in LAB.exercises if other != name}
    exercise = load_suite(name)
    for source in [LAB.get_reference_source(name), *LAB.load_style_sources(name)]:
        if re.search(r"dual_\w+\(Dual|a \* Dual|topological_order\((order|cost)", source):
            continue  # It calls another answer by choice.
        answer = getattr(load_namespace(**disabled_answers, **{name: source}), name)
        assert is_passing(exercise, invoke_on_cases(exercise, answer))


def test_the_network_learns_xor_as_not_both_and_not_neither():
    end, costs = train(ENGINE, START, 300)
    assert costs[0] == approx(compute_array_cost(START))
    assert compute_array_cost(end) < 1e-8
    unused_neuron, not_both, neither = compute_hidden_layer(end).T
    assert np.ptp(unused_neuron) < 0.1
    assert (not_both > 0).tolist() == [True, True, True, False]
    assert (neither > 0).tolist() == [True, False, False, False]
    assert end[10] > 0 > end[11]


def test_equal_neurons_move_but_stay_equal():
    end, costs = train(ENGINE, np.full(13, 0.5), 300)
    assert end[:6] == approx([1.0575] * 6, abs=5e-5)
    assert costs[-1] == approx(0.199, abs=5e-4)


def test_worked_examples_are_correct():
    assert ENGINE.dual_multiply(Dual(3, 1), Dual(5, 2)) == (15, 11)
    assert ENGINE.dual_exp(Dual(1, 2)) == approx((2.718, 5.437), abs=5e-4)
    output = ENGINE.network_output([1, 2], [[Node(3), Node(-1)]], [Node(-0.5)], [Node(2)], Node(1))
    assert output.value == approx(1.924, abs=5e-4)
    assert ENGINE.network_cost([0.5, 3], [1, 1], Node).value == 2.125
    p = Node(3)
    assert ENGINE.network_training([p], lambda: p * p, 0.25, 2) == [9, 2.25]
    assert p.value == 0.75


def test_graph_plot_shows_the_quoted_gradients():
    x, y = Node(3, name="x"), Node(2, name="y")
    p = x * y
    out = p * (p + x)
    out.backward()
    texts = {text.get_text() for text in plt_graph(ENGINE.topological_order(out), True).texts}
    assert {"x\nvalue 3\ngrad 36", "(*)\nvalue 6\ngrad 15", "(+)\nvalue 9\ngrad 6", "9"} <= texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme_value", [np.inf, np.nan])
def test_graph_plot_handles_non_finite_values(extreme_value):
    x = Node(extreme_value)
    ax = plt_graph([x, x * x])
    ax.figure.canvas.draw()
    assert f"{extreme_value} and {extreme_value}" in [text.get_text() for text in ax.texts]
