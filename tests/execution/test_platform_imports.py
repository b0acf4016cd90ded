"""Set-up statements for Colab and JupyterLite do not affect a score."""

import pytest
from support.jobs import CORRECT_DOUBLE, fill_answers, get_scores, grade_cells

from gdutils.execution.platform_imports import remove_platform_statements


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["import piplite, math\nawait piplite.install(\n'a')\nx"], ["import math\npass\n\nx"]),
        (["from google.colab import drive", "é = 1; drive.mount('/')"], ["pass", "é = 1; pass"]),
        (["%time 1\nimport google.colab.files as f\nf.upload()"], ["%time 1\npass\npass"]),
        (["def f():\n    from google import colab"], ["def f():\n    pass"]),
        (["try:\n    import google.colab\nexcept ImportError:\n    x = 1"], None),
        (["from google.colab import files", "data = files.upload()"], None),
        (["import piplite_tools, google.protobuf", "'import piplite'", "import piplite)"], None),
    ],
)
def test_only_unused_platform_statements_are_removed(sources, expected):
    assert remove_platform_statements(sources) == (expected or sources)


def test_answer_below_platform_statements_gets_its_score():
    statements = "import piplite\nawait piplite.install('a')\n"
    statements += "from google.colab import drive\ndrive.mount('/content/drive')\n"
    wrong_triple = "import google.colab\ndef triple(x):\n    return x"
    result = grade_cells(fill_answers(double=statements + CORRECT_DOUBLE, triple=wrong_triple))
    assert (get_scores(result), result.attention_reasons) == ([1, 0, 0], [])
