"""Functions and classes in an answer module get drafts."""

from support.drafting import draw_arguments
from support.jobs import make_code_cell, make_test_cell

from autograder.importing.drafting import draft_specs

MODULE = """
def given(x):
    return x

def square(x):
    # BEGIN SOLUTION
    return x * x * 1.0
    # END SOLUTION

def apply(f, x):
    # BEGIN SOLUTION
    return f(x)
    # END SOLUTION

class Nearest:
    def train(self, points):
        self.points = points

    def predict(self, x):
        # BEGIN SOLUTION
        return min(self.points, key=lambda point: abs(point - x))
        # END SOLUTION
"""


def test_answers_in_a_module_are_found_through_the_notebook_imports(tmp_path):
    (tmp_path / "tools.py").write_text(MODULE)
    cells = [
        make_code_cell("import pkg.tools\nfrom pkg.tools import Nearest"),
        make_test_cell("first", "assert pkg.tools.square(pkg.tools.given(3)) == 9"),
        make_test_cell("second", "n = Nearest()\nn.train([1.5, 9.0, 4.0])\nn.predict(3.5)"),
        make_test_cell("third", "pkg.tools.apply(pkg.tools.square, 2)"),
    ]
    result = draft_specs(cells, {"pkg/tools.py": tmp_path / "tools.py"})
    assert [(draft.expression, draft.test_indices) for draft in result.drafts] == [
        ("pkg.tools.square", (1,)),
        ("Nearest", (2,)),
    ]
    assert result.skipped == {"apply": "it takes an argument of type function"}
    (args,) = draw_arguments(result.drafts[1], 1)
    assert [name for name, _ in args["$steps"]] == ["train", "predict"]
