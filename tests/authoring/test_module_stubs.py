"""The stubs of answer modules, and the edits and variants of those modules in a build."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.answer_modules import AnswerModule, apply_module_edits, find_answer_module
from autograder.authoring.module_stubs import SolutionSyntax, generate_stub
from autograder.utils.errors import UserError
from gdutils.notebook.cells import Cell

SYNTAX = SolutionSyntax(
    "BEGIN SOLUTION", "END SOLUTION", "# YOUR CODE HERE\nraise NotImplementedError()"
)
BEGIN, END = "# BEGIN SOLUTION", "# END SOLUTION"
# In each, `>` stands for one level of indentation, and `secret` for what students must not get.
BLOCKS = [
    f"def f(x):\n>{BEGIN}\n>return x + secret\n>{END}",
    f"def f(x):\n>for i in x:\n{BEGIN}\n>>x = secret\n{END}\n>return x",
    f"{BEGIN}\nimport math\nimport os as secret\ndef f(x=math.pi):\n>return secret\n{END}",
    f"{BEGIN}\ndef secret(f):\n>return f\n@secret\ndef f(x):\n>'secret'\n{END}",
    f"class Model:\n>{BEGIN}\n>def fit(self):\n>>secret\n>def _secret(self):\n>>pass\n>{END}",
    f"{BEGIN}\nclass Model(dict):\n>@property\n>def size(self):\n>>return secret\n{END}",
    f"{BEGIN}\nrate = len('secret')\n{END}",
    f"def f(x):\n>{BEGIN}\n># STUB: y = ...\n>y = secret\n>{END}\n>return y",
]


@given(
    st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=4), st.sampled_from(["  ", "    ", "\t"])
)
def test_a_stub_can_be_imported_has_the_used_names_and_holds_no_solution(blocks, indent):
    source = "\n\n".join(blocks).replace(">", indent)
    used_names = {"f", "Model", "rate"}
    stub = generate_stub("answers.py", source, SYNTAX, used_names)
    assert "secret" not in stub
    stub_variables, solved_variables = {}, {}
    exec(stub, stub_variables)
    exec(source, solved_variables)
    assert stub_variables.keys() & used_names == solved_variables.keys() & used_names


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"x = 1\n{BEGIN}\ny = 2", "Line 2 of answers.py has `BEGIN SOLUTION` with no matching"),
        (f"{BEGIN}\n{BEGIN}\ny = 2\n{END}", "Line 1 of answers.py"),
        (f"x = [\n{BEGIN}\n1,\n{END}\n]", "Put whole statements between the markers"),
        (f"{BEGIN}\nx = (\n{END}", "answers.py is not valid Python"),
    ],
)
def test_invalid_markers_are_reported(source, message):
    with pytest.raises(UserError, match=message):
        generate_stub("answers.py", source, SYNTAX, set())


def test_an_edit_applies_within_the_checked_definition_or_else_anywhere():
    source = (
        "def f(x):\n    return x + 1\n\nclass A:\n    def g(self, x):\n        return x + 1\nk = 5"
    )
    edits = {"return x + 1": "x += 2\n        return x"}
    assert apply_module_edits(source, edits, "model.g") == source.replace(
        "        return x + 1", "        x += 2\n        return x"
    )
    assert apply_module_edits(source, {"5": "6"}, "f") == source.replace("5", "6")


@pytest.mark.parametrize(
    ("setup", "expression", "expected"),
    [
        ("from a import f", "f", "a.py"),
        ("from b import f", "f", "b.py"),
        ("import a, b", "b.f", "b.py"),
        ("from b import *", "f", "b.py"),
        ("from b import f as g", "g", "b.py"),
        ("from a import Model\nmodel = Model()", "model.fit", "a.py"),
        ("def g(): pass", "g", None),
    ],
)
def test_a_check_is_traced_to_its_module(setup, expression, expected):
    modules = {
        "a.py": AnswerModule("def f(): pass\nclass Model: pass", ""),
        "b.py": AnswerModule("def f(): pass", ""),
    }
    cells = [Cell("code", setup), Cell("code", f"check('name', {expression})")]
    assert find_answer_module(modules, cells, 1, "name", expression) == (expected and (0, expected))
