"""Drawn cases keep what the recorded calls have in common."""

import itertools

import numpy as np
import pytest
from support.drafting import draft_lab, draw_arguments, list_case_arguments, load_draft

from gdutils.checking.arguments import decode_argument, encode_argument

NUMPY_LAB = (
    """
    def compute_means(X, labels, K):
        return np.array([X[labels == k].mean(axis=0) for k in range(K)])
    """,
    """
    compute_means(np.random.randn(5000, 2), np.arange(5000) % 7, 7)
    compute_means(np.random.randn(6, 2), np.array([0, 1, 1, 2, 0, 2]), 3)
    """,
    """
    def find_index(values, target):
        return values.index(target)
    """,
    """
    assert find_index([2, 5, 11, 30], 11) == 2
    assert find_index([1, 7, 9, 15, 40], 1) == 0
    """,
    """
    def cross_entropy(P, Y):
        return -np.sum(Y * np.log(P))
    """,
    """
    P = np.array([[0.2, 0.5, 0.1, 0.3], [0.7, 0.25, 0.3, 0.3], [0.1, 0.25, 0.6, 0.4]])
    cross_entropy(P, np.eye(3)[[0, 2, 1, 1]].T)
    """,
    """
    def forward(X, params, activation, scale=1.0):
        Z = params["W"] @ X + params["b"]
        A = np.maximum(Z, 0) if activation == "relu" else np.tanh(Z)
        return A, Z
    """,
    """
    params = {"W": np.random.randn(4, 3), "b": np.random.randn(4, 1)}
    X = np.random.randn(3, 7).astype("float32")
    forward(X, params, "relu"), forward(X, params, activation="tanh")
    """,
    """
    def integrate(f, a, b):
        return (f(a) + f(b)) * (b - a) / 2
    """,
    """
    integrate(lambda x: x**2, 0.5, 2.0), integrate(np.sin, 1.5, 3.0), integrate(abs, 2.5, 2.75)
    """,
    """
    def count_words(text):
        return {word: text.split().count(word) for word in text.split()}
    """,
    """
    count_words("the cat saw the other cat")
    """,
    """
    def solve(A, b):
        return np.linalg.solve(np.linalg.cholesky(A), b)
    """,
    """
    solve(np.array([[4.0, 1.0], [1.0, 3.0]]), np.array([1.0, -2.0]))
    """,
    """
    def total_marks(records):
        return sum(mark for name, mark in records if name != "bob")
    """,
    """
    total_marks([("ann", 71), ("bob", 55), ("cy", 90)]), total_marks([])
    """,
    """
    def step(values, rate):
        values -= rate * values
    """,
    """
    step(np.array([1.5, -2.0, 0.5]), 0.1)
    """,
    """
    class Account:
        def __init__(self, balance):
            self.balance = balance
        def withdraw(self, amount):
            if amount > self.balance:
                raise ValueError("too much")
            self.balance -= amount
            return amount
    """,
    """
    account = Account(100)
    account.withdraw(30)
    assert account.balance == 70
    """,
    """
    def parse_date(text):
        year, month, day = map(int, text.split("-"))
        return 10000 * year + 100 * month + day
    """,
    """
    parse_date("2021-03-04"), parse_date("1999-12-31")
    """,
    """
    def get_root(n):
        assert round(n ** 0.5) ** 2 == n
        return round(n ** 0.5)
    """,
    """
    assert get_root(144) == 12
    """,
    """
    def descend(x, iterations):
        history = []
        for _ in range(iterations):
            x = x * 0.99
            history.append(x)
        return history
    """,
    """
    descend(np.array([1.5, -2.0, 0.5]), 5000)
    """,
    """
    def sum_reciprocals(n):
        total = 0
        for k in range(1, n + 1):
            total += 1 / k
        return total
    """,
    """
    sum_reciprocals(1000)
    """,
    """
    def print_stairs(height):
        for width in range(height):
            print("#" * (width + 1))
    def count_from(start):
        while True:
            yield start
            start += 1
    """,
    """
    print_stairs(3), next(count_from(5))
    """,
    """
    def measure(node):
        return node.size
    def get_choice():
        return "b"
    def unused(x):
        return x
    def untested(x):
        return x
    value = untested(2)
    """,
    """
    import types
    value = 3
    measure(types.SimpleNamespace(size=value)), get_choice()
    """,
)


@pytest.fixture(scope="module")
def numpy_lab():
    return draft_lab(*NUMPY_LAB, reserved_names=["solve"])


@pytest.fixture(scope="module")
def drafts(numpy_lab):
    return numpy_lab[0]


def test_large_data_is_cut_and_every_label_occurs(drafts):
    for args in draw_arguments(drafts["compute_means"]):
        assert args["X"].shape == (len(args["labels"]), 2)
        assert len(args["X"]) < 12
        assert set(args["labels"]) == set(range(args["K"]))


def test_a_sorted_list_stays_sorted_and_contains_its_target(drafts):
    for args in draw_arguments(drafts["find_index"]):
        assert args["values"] == sorted(set(args["values"]))
        assert args["target"] in args["values"]


def test_probabilities_and_one_hot_columns_sum_to_one(drafts):
    for args in draw_arguments(drafts["cross_entropy"]):
        assert args["P"].shape == args["Y"].shape
        assert args["P"].min() > 0
        assert np.allclose(args["P"].sum(axis=0), 1)
        assert (np.sort(args["Y"], axis=0)[-2:] == [[0], [1]]).all()


def test_a_dict_of_arrays_shares_dimensions_with_other_arguments(drafts):
    draws = draw_arguments(drafts["forward"])
    for args in draws:
        assert list(args) == ["X", "params", "activation"]
        assert args["params"]["W"].shape == (len(args["params"]["b"]), len(args["X"]))
        assert args["params"]["b"].shape[1] == 1
        assert args["X"].dtype == np.float32
    assert {args["activation"] for args in draws} == {"relu", "tanh"}


def test_returned_names_become_parts(drafts):
    assert load_draft(drafts["forward"])["exercise"].parts == ("A", "Z")


def test_function_arguments_are_recreated_and_bounds_keep_their_order(drafts):
    draws = [decode_argument(encode_argument(a)) for a in draw_arguments(drafts["integrate"])]
    assert {args["f"](-2) for args in draws} == {4, np.sin(-2), 2}
    assert all(0 < args["a"] < args["b"] for args in draws)


def test_free_text_is_drawn_from_the_recorded_words(drafts):
    texts = {args["text"] for args in draw_arguments(drafts["count_words"])}
    assert len(texts) > 30
    assert set(" ".join(texts).split()) == {"the", "cat", "saw", "other"}


def test_formatted_text_is_not_altered(drafts):
    texts = {args["text"] for args in draw_arguments(drafts["parse_date"])}
    assert texts == {"2021-03-04", "1999-12-31"}
    assert not drafts["parse_date"].has_drawn_cases


def test_a_matrix_stays_positive_definite(drafts):
    for args in draw_arguments(drafts["solve_2"]):
        assert (args["A"] == args["A"].T).all()
        assert np.linalg.eigvalsh(args["A"]).min() > 0


def test_a_renamed_exercise_is_shown_by_its_function_name(drafts):
    assert drafts["solve_2"].expression == "solve"
    assert load_draft(drafts["solve_2"])["exercise"].shows == "solve(A={A}, b={b})"


def test_a_list_of_records_is_drawn_and_the_empty_one_is_kept(drafts):
    for args in draw_arguments(drafts["total_marks"]):
        assert all(isinstance(name, str) and 50 <= mark <= 90 for name, mark in args["records"])
    assert {"records": []} in list_case_arguments(drafts["total_marks"])


def test_an_argument_is_recorded_before_it_is_changed(drafts):
    assert "values=np.array([1.5, -2.0, 0.5])" in drafts["step"].spec_source


def test_a_class_gets_its_method_calls_and_attributes(drafts):
    for args in draw_arguments(drafts["Account"]):
        (method, method_args), attribute_step = args["$steps"]
        assert (method, attribute_step) == ("withdraw", ["balance", None])
        assert method_args["amount"] <= args["balance"]


def test_recorded_calls_are_the_fallback_for_invalid_draws(drafts):
    assert not drafts["get_root"].has_drawn_cases
    assert list_case_arguments(drafts["get_root"], 1) == [{"n": 144}]


def test_a_large_iteration_count_is_reduced(drafts):
    assert max(args["iterations"] for args in list_case_arguments(drafts["descend"])) <= 12
    assert max(args["n"] for args in list_case_arguments(drafts["sum_reciprocals"])) <= 12


@pytest.mark.parametrize(
    ("name", "answer", "expected"),
    [
        ("print_stairs", lambda height: print("# \n" * height), ["#", "#"]),
        ("count_from", itertools.count, list(range(2, 12))),
    ],
)
def test_printed_lines_and_endless_generators_get_a_call(drafts, name, answer, expected):
    assert load_draft(drafts[name])["exercise"].call(answer, value=2) == expected


def test_each_function_without_a_draft_has_a_reason(numpy_lab):
    assert numpy_lab[1] == {
        "measure": "it takes an argument of type SimpleNamespace",
        "get_choice": "it takes no arguments, so a case would reveal its only result",
        "untested": "no test depends on it",
        "unused": "no test or cell calls it",
    }


def test_specs_are_short_drafts(drafts):
    for draft in drafts.values():
        lines = draft.spec_source.splitlines()
        assert load_draft(draft)["exercise"].draft
        assert len(lines) < 70
        assert max(map(len, lines)) <= 110


@pytest.mark.long
def test_a_lab_that_ends_the_process_gives_reasons():
    drafts, skipped = draft_lab("def f(x):\n    return x", "import os\nos._exit(3)")
    assert not drafts
    assert "code 3" in skipped["f"]


@pytest.mark.long
def test_tables_and_tensors_keep_their_labels_and_types():
    drafts, skipped = draft_lab(
        """
        def mean_by(table, column):
            return table.dropna().groupby(column)["price"].mean()
        """,
        """
        table = pd.DataFrame({
            "shop": np.random.choice(["north", "south", "east"], 900),
            "year": np.random.choice([2019, 2020], 900),
            "day": pd.date_range("2020-01-01", periods=900),
            "price": np.where(np.arange(900) % 9, np.random.uniform(2, 40, 900), np.nan),
        })
        mean_by(table, "shop"), mean_by(table, "year")
        """,
        """
        def normalize(counts):
            return counts / counts.sum()
        """,
        """
        normalize(pd.Series([3, 9, 4], index=["x", "y", "z"], name="count"))
        """,
        """
        def get_loss(logits, labels):
            return torch.nn.functional.cross_entropy(logits, labels)
        """,
        """
        get_loss(torch.randn(64, 10, requires_grad=True), torch.arange(64) % 10)
        """,
        setup="import numpy as np, pandas as pd, torch",
    )
    assert not skipped
    draws = draw_arguments(drafts["mean_by"])
    for table in (args["table"] for args in draws):
        assert list(table) == ["shop", "year", "day", "price"]
        assert len(table) < 12
        assert set(table.shop) <= {"north", "south", "east"}
        assert set(table.year) <= {2019, 2020}
        assert table.day.dtype.kind == "M"
    assert any(args["table"].price.isna().any() for args in draws)
    assert {args["column"] for args in draws} == {"shop", "year"}
    for args in draw_arguments(drafts["normalize"]):
        assert args["counts"].index.is_unique
        assert args["counts"].name == "count"
    for args in draw_arguments(drafts["get_loss"]):
        assert args["logits"].requires_grad
        assert args["labels"].max() < args["logits"].shape[1] < len(args["labels"]) < 12
