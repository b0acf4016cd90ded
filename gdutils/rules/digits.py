"""Validators for lab 10's challenge, which measure accuracy on held-out digits."""

from typing import Any

import numpy as np

from gdutils.checking.comparison import as_array
from gdutils.checking.models import CallResult, Cause
from gdutils.standins.digits import NOT_A_NETWORK, TO_READ, make_classifier, make_obfuscated_digits

TARGET_ACCURACY = 0.95
# Grading uses other digits, and an answer that initialises its own weights varies between runs.
# Each changes the accuracy by about one percentage point. A pretrained network scores about 13%.
GRADING_ACCURACY = 0.8
CHANCE_ACCURACY = 0.25  # Guessing scores 0.1, and seldom much more.
UNTRAINED_AGREEMENT = 0.5  # Two unrelated networks agree on about a tenth of the images.

WRONG_SHAPES = Cause(
    "not a network",
    "Return the trained network itself: the list [W1, b1, W2, b2], with the same shapes as in "
    "`params`. The check does the reading.",
)
ONE_LABEL = Cause(
    "one label for all",
    "Your network gives every image the same label. That happens when the weights all start at "
    "zero, or blow up because the steps are far too large or go uphill.",
)
GUESSING_CODE = "no better than guessing"


def reads_enough(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check that the network reaches `TARGET_ACCURACY` on the public case."""
    return _validate_accuracy(args, outcome, TARGET_ACCURACY)


def has_learnt(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check that the network reaches `GRADING_ACCURACY` on a fresh case."""
    return _validate_accuracy(args, outcome, GRADING_ACCURACY)


def _validate_accuracy(
    args: dict[str, Any], outcome: CallResult, min_accuracy: float
) -> Cause | None:
    # Repeated calls of `classify` could reveal the held-out images.
    if outcome.value == NOT_A_NETWORK or outcome.calls.get("classify", 0) > 1:
        return WRONG_SHAPES
    classify: Any = args.get("classify") or make_classifier(args["seed"])
    predictions = as_array(outcome.value, (TO_READ,))
    correct_count = int(np.sum(predictions == classify.labels))
    if correct_count / TO_READ >= min_accuracy:
        return None
    if np.ptp(predictions) == 0:
        return ONE_LABEL
    accuracy = correct_count / TO_READ
    untrained_predictions = classify(*make_obfuscated_digits(args["seed"]).params)
    if np.mean(predictions == untrained_predictions) >= UNTRAINED_AGREEMENT:
        advice = (
            "It still labels most of them as the untrained network does, so your steps are far too "
            "small or too few, or most of them are not kept."
        )
    elif accuracy < CHANCE_ACCURACY:
        advice = (
            "It has changed a lot without learning. That happens if the steps are far too large or "
            "go uphill, or if they are not taken on this call's images, each with its own label."
        )
    else:
        advice = (
            "It is learning, so try more epochs or another rate. If you rescale `X`, leave that "
            "out: the new images are scaled just like it."
        )
    return Cause(
        GUESSING_CODE if accuracy < CHANCE_ACCURACY else "target missed",
        f"Your network reads {correct_count} of the {TO_READ} new images right, which is "
        f"{accuracy:.1%}, and the target is {TARGET_ACCURACY:.0%}. {advice}",
    )
