"""Validators for lab 06's open-ended exercises: random samples, and a figure."""

from typing import Any

import numpy as np

from gdutils.checking.comparison import as_array, describe_type, get_shape
from gdutils.checking.models import CallResult, Cause

_RETURN_FORMAT_ADVICE = "Return `x, y`: two 1-D arrays of m numbers each."
OWN_RANDOMNESS = Cause(
    "randomness not from rng",
    "Your samples do not follow the generator that is passed in. Draw both x and the noise from "
    "`rng`: not from `np.random`, a generator of your own or an evenly spaced grid.",
)
WRONG_RANGE = Cause(
    "x in the wrong range",
    "Your x should spread evenly over the whole range from -2 to 2, and never leave it.",
)
INTEGER_SAMPLES = Cause(
    "whole numbers only",
    "Your x are all whole numbers. Any number from -2 to 2 should be possible.",
)
OFF_THE_LINE = Cause(
    "off the line",
    "With a noise of 0 every sample should lie on the line, and yours do not. Check how you use "
    "w and b, and that `noise` sets the size of the random part.",
)
NO_SCATTER = Cause(
    "no scatter",
    "Your samples lie on a perfectly straight line. Each one needs a random number of its own "
    "added to its y.",
)
OFF_CENTRE = Cause(
    "noise not centred",
    "Your samples lie mostly on one side of the line. The noise should be normal, with centre 0.",
)
WRONG_SPREAD = Cause(
    "noise of the wrong size",
    "Your samples scatter too much or too little. The amount added to y should be normal, with "
    "`noise` itself as its standard deviation.",
)

OWN_FIGURE = Cause(
    "drew on another figure",
    "You open a figure of your own, as `plt.subplots`, `plt.plot` and even `plt.xlabel` do. "
    "Use only the methods of the `ax` that is passed in.",
)
NOTHING_DRAWN = Cause(
    "nothing drawn", "Nothing is drawn on `ax`. Call its own methods, not the functions of `plt`."
)
JOINED = Cause(
    "samples joined",
    'Your samples are joined by a line. Without a style such as "o", `ax.plot` joins its points.',
)
AXES_SWAPPED = Cause("axes swapped", "You draw y across and x up. The values across come first.")
NO_POINTS = Cause("samples not drawn", "The samples are not drawn as separate points.")
WRONG_POINTS = Cause(
    "wrong points",
    "Your points are not the samples. Each x belongs with its own y, so if you sort one, "
    "keep the original order for the points.",
)
NO_LINE = Cause("model not drawn", "There is no line for the model. `ax.plot` draws one.")
OFF_THE_MODEL = Cause(
    "line off the model",
    "Your line does not follow the model. Its heights should be the model's predictions for the "
    "very same inputs that you put across.",
)
ZIGZAG = Cause(
    "line doubles back",
    "Your line zigzags: `ax.plot` joins points in the order given, and x is not sorted.",
)
TOO_SHORT = Cause(
    "line too short",
    "Your line does not reach from the smallest x to the largest. Take its ends from the data.",
)
TOO_COARSE = Cause(
    "line too coarse",
    "Your line has too few points to follow a curved model. Use at least as many as there are "
    "samples.",
)
NO_LABELS = Cause(
    "axes not labelled",
    "The data and the line are right. Now label both axes. `set_xlabel` is a method: its text goes "
    "in brackets, with no `=`.",
)

_ROUNDING_TOLERANCE = 0.005  # The samples are rounded to three decimals.
_PLOT_TOLERANCE = 1e-3  # Invisible in a figure, and far above rounding error.
MANY = 100  # At this sample count, correct samples fail the bounds about once in a million.


def scatters_around_the_line(
    args: dict[str, Any], outcome: CallResult, expected: Any
) -> Cause | None:
    """Check that the samples come from `rng`, with uniform x and normal noise around the line."""
    samples, m, noise = outcome.value, args["m"], args["noise"]
    if not isinstance(samples, dict):
        return Cause("wrong shape", f"{_RETURN_FORMAT_ADVICE} Yours is {describe_type(samples)}.")
    if get_shape(samples["x"]) != (m,):
        return Cause(
            "wrong number of samples", f"{_RETURN_FORMAT_ADVICE} Yours have another length."
        )
    x, y = as_array([samples["x"], samples["y"]], (2, m))
    residuals = y - np.polyval([args["w"], args["b"]], x)
    if not np.isfinite(residuals).all():
        return Cause("not finite", "Your samples hold inf or NaN. Remember that `noise` may be 0.")
    if (x == x.round()).all():
        return INTEGER_SAMPLES
    if np.abs(x).max() > 2 + _ROUNDING_TOLERANCE or (
        m >= MANY and (x.min() > -1.2 or x.max() < 1.2)
    ):
        return WRONG_RANGE
    first_samples = [samples["x"][:3], samples["y"][:3]]
    if samples["same seed"] != first_samples or samples["other seed"] == first_samples:
        return OWN_RANDOMNESS
    if not noise:
        return OFF_THE_LINE if np.abs(residuals).max() > _ROUNDING_TOLERANCE else None
    if residuals.std() < _ROUNDING_TOLERANCE:
        return NO_SCATTER
    if abs(residuals.mean()) > 5.5 * max(noise, residuals.std()) / np.sqrt(m):
        return OFF_CENTRE
    return None if 0.65 < residuals.std() / noise < 1.4 else WRONG_SPREAD


def shows_data_and_model(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check that the figure shows the samples as points and the model as a line."""
    # The tolerance accepts an `arange`, which stops one small step before its end.
    return _validate_figure(args, outcome, tolerance=1 / 20)


def shows_them_roughly(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check the figure for a fresh case, on which an `arange` may stop further from its end."""
    return _validate_figure(args, outcome, tolerance=1 / 5)


def _validate_figure(args: dict[str, Any], outcome: CallResult, tolerance: float) -> Cause | None:
    """Check the figure. The line may fall short by `tolerance` times the data's x range."""
    figure, samples = outcome.value, np.column_stack([args["x"], args["y"]])
    points = _convert_to_points(figure["points"])
    lines = [_convert_to_points(line) for line in figure["lines"]]
    if figure["new figures"]:
        return OWN_FIGURE
    if not lines and not len(points):
        return NOTHING_DRAWN
    if any(_contains_points(line, samples) for line in lines):
        return JOINED
    if not _contains_points(points, samples):
        if _contains_points(points[:, ::-1], samples):
            return AXES_SWAPPED
        return WRONG_POINTS if len(points) else NO_POINTS
    # Ignore lines that do not follow the model, such as a horizontal line at zero.
    grids = [line[:, 0] for line in lines if _is_close(line[:, 1], args["model"](line[:, 0])).all()]
    if not grids:
        return OFF_THE_MODEL if lines else NO_LINE
    faults = [_validate_grid(x_grid, args["x"], tolerance * np.ptp(args["x"])) for x_grid in grids]
    if all(faults):
        return faults[0]
    return None if all(text.strip() for text in figure["labels"]) else NO_LABELS


def _convert_to_points(value: Any) -> np.ndarray:
    return as_array(value, (len(value), 2)) if value else np.empty((0, 2))


def _is_close(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a - b) < _PLOT_TOLERANCE


def _contains_points(points: np.ndarray, expected_points: np.ndarray) -> bool:
    return bool(_is_close(points[:, None], expected_points).all(axis=2).any(axis=0).all())


def _validate_grid(x_grid: np.ndarray, x: np.ndarray, tolerance: float) -> Cause | None:
    steps = np.diff(x_grid)
    if steps.min() < 0 < steps.max():
        return ZIGZAG
    if x_grid.min() > x.min() + tolerance or x_grid.max() < x.max() - tolerance:
        return TOO_SHORT
    return TOO_COARSE if len(x_grid) < len(x) else None
