"""The shipped labs' generated files are current, and invalid cell markers are reported."""

from pathlib import Path

import pytest
from support.courses import LAB

from autograder.authoring import repository_build
from autograder.authoring.shipped_notebooks import convert_text_to_notebook
from autograder.utils.errors import UserError
from autograder.utils.paths import SOLUTIONS_DIRECTORY, list_shipped_labs


@pytest.mark.parametrize("lab", list_shipped_labs())
def test_generated_files_are_current(lab):
    assert repository_build.build_shipped_labs([lab], write=False) == []


@pytest.mark.parametrize(("stored_value", "is_current"), [(1 + 1e-15, True), (1.001, False)])
def test_is_current_tolerates_only_rounding_differences(stored_value, is_current, tmp_path):
    path = tmp_path / "record.json"
    path.write_text(f'{{"rtol": 1e-6, "cases": [{stored_value}]}}')
    assert repository_build._is_current(path, b'{"rtol": 1e-6, "cases": [1.0]}') == is_current


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ('# %% [markdown] questoin="q"\n# The answer.', "the marker 'questoin'"),
        ("# %% [markdown]\n# Marking guide: all.", "has a marking guide"),
        ('# %% [markdown] question="predict" points=1\n# So.', "two cells are called predict"),
        ('# %% exercise="extra" points=-1\npass', "needs points=N"),
        ('# %% exercise="extra" points=1\npass', "no `# BEGIN SOLUTION`"),
    ],
)
def test_invalid_cell_marker_is_reported(addition, message):
    text = (SOLUTIONS_DIRECTORY / f"{LAB}.py").read_text(encoding="utf-8")
    with pytest.raises(UserError, match=message):
        convert_text_to_notebook(f"{text}\n{addition}\n", Path("lab.py"))
