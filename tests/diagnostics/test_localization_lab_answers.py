"""Wrong answers to the shipped labs whose repairs could blame a correct line."""

import pytest

from autograder.authoring.lab import load_lab
from gdutils.checking.loader import load_suite
from gdutils.interactive.result_cache import diagnose_answer

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("name", "correct_text", "faulty_text"),
    [
        (
            "network_epoch",
            "[p - alpha * slope for p, slope in zip(params, slopes, strict=True)]",
            "params - alpha * slopes",
        ),
        ("score_gradient", "np.zeros(P.shape)", "np.zeros((len(y), 10))"),
        ("score_gradient", "/ len(y)", "/ 10"),
        ("stop_early", "lowest, waited = error, 0", "lowest, waited = error, 1"),
        ("learning_curve", "fit_function(X, y)", "best_fit(X, y)"),
    ],
)
def test_faulty_line_is_reported_and_no_other_unless_it_repairs_too(
    name, correct_text, faulty_text, capfd
):
    suite = load_suite(name)
    lab = load_lab(suite.lab)
    source = lab.get_reference_source(name)
    assert source.count(correct_text) == 1
    answer = lab.evaluate_answer(name, source.replace(correct_text, faulty_text))
    capfd.readouterr()
    result = diagnose_answer(suite, answer)
    assert result.status == "failed"
    other_lines = [text for _, text in result.lines if faulty_text not in text]
    assert len(result.lines) == len(other_lines) + 1, result.message
    assert other_lines == (["if waited == patience:"] if name == "stop_early" else [])
    assert tuple(capfd.readouterr()) == ("", "")
