"""Wrong answers to the shipped labs get advice that applies to them."""

import pytest

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import evaluate_invocation

NEW_PARAMS = "[p - alpha * slope for p, slope in zip(params, slopes, strict=True)]"


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_text"),
    [
        ("network_epoch", NEW_PARAMS, "params - alpha * slopes", "Python lists of four arrays"),
        ("score_gradient", "np.zeros(P.shape)", "np.eye(10)[y]", "table with 10 columns"),
        ("stop_early", "error, 0\n", "error, 1\n", "one step too soon"),
        ("learn_digits", "50, 0.5", "50, 0.001", "%. It still labels most of them as the untr"),
        ("learn_digits", "50, 0.5", "0.5, 50", "your code gives `network_epoch` something"),
        ("learning_curve", "error(X, y, w, b)", "error(w, b, X, y)", "gives `typical_error`"),
        ("network_output", "v[j] * score.tanh()", "v[j] / score.tanh()", "`output = output + v"),
        (
            "logsumexp",
            "return lambda g: g * np.exp(x - ans)",
            "raise NotImplementedError()",
            "`logsumexp_vjp` is still blank",
        ),
    ],
)
def test_message_names_the_fault(name, old, new, expected_text):
    suite = load_suite(name)
    lab = load_lab(suite.lab)
    reference = lab.get_reference_source(name)
    assert reference.count(old) == 1
    invocation = invoke_on_cases(suite, lab.evaluate_answer(name, reference.replace(old, new)))
    assert expected_text in evaluate_invocation(suite, invocation).message
