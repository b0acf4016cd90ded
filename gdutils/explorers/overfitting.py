"""An interactive figure of how degree, sample count and penalty affect a fit, for lab 9."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.explorers.base import Explorer
from gdutils.plots.overfitting import (
    DAY,
    OVERFLOW_MARKER_STYLE,
    TRAINING_LINE_STYLE,
    TRAINING_MARKER_STYLE,
    VALIDATION_LINE_STYLE,
    VALIDATION_MARKER_STYLE,
    clip_errors,
    configure_day_axes,
)
from gdutils.plots.style import BLACK, RED, label_axes, mask_overflow, panels

DEGREES = np.arange(1, 12)
MIN_READINGS = 12  # Enough to determine all the parameters of the highest degree.
MAX_ERROR = 6.0


@dataclass(frozen=True)
class FitState:
    """Hold the state of a `FitExplorer`."""

    degree: int = 9
    reading_count: int = MIN_READINGS
    penalised: bool = False
    lam: float = 0.001
    first_row: int = 0  # The training row from which the readings are taken.


class FitExplorer(Explorer[FitState]):
    """Fit `features(x, degree)` of some training readings with `fit(X, y, lam)`."""

    def __init__(
        self,
        x_train: ArrayLike,
        y_train: ArrayLike,
        x_val: ArrayLike,
        y_val: ArrayLike,
        features: Callable[..., ArrayLike],
        fit: Callable[..., tuple[np.ndarray, float]],
    ) -> None:
        self.x, self.y, self.x_val, self.y_val = map(np.asarray, (x_train, y_train, x_val, y_val))
        # A lower degree uses the first columns, so no frame waits for the student's loops.
        self.X, self.X_val, self.X_day = (
            np.array(features(x, int(DEGREES[-1])), dtype=float) for x in (self.x, self.x_val, DAY)
        )
        self.fit = fit
        super().__init__(FitState())

    def draw_background(self, figure: Any, state: FitState) -> Any:
        """Draw the validation readings and both axes, and return the animated artists."""
        _, (fit_ax, error_ax) = panels(2, 4.6, 3.9, figure=figure)
        fit_ax.plot(self.x_val, self.y_val, label="validation", **VALIDATION_MARKER_STYLE)
        artists = [
            *fit_ax.plot([], [], color=BLACK, label="model", animated=True),
            *fit_ax.plot([], [], label="training", animated=True, **TRAINING_MARKER_STYLE),
            *error_ax.plot([], [], marker=".", clip_on=False, animated=True, **TRAINING_LINE_STYLE),
            *error_ax.plot(
                [], [], marker=".", clip_on=False, animated=True, **VALIDATION_LINE_STYLE
            ),
            *error_ax.plot([], [], color=RED, animated=True, **OVERFLOW_MARKER_STYLE),
            error_ax.axvline(1, color=BLACK, linestyle=":", label="this degree", animated=True),
            figure.text(0.5, 0.94, "", ha="center", fontsize=11, animated=True),
        ]
        configure_day_axes(fit_ax)
        error_ax.set(xlim=(0.5, DEGREES[-1] + 0.5), ylim=(0, 1.04 * MAX_ERROR), xticks=DEGREES)
        label_axes(error_ax, "degree", "typical error (°C)")
        return artists

    def update_artists(self, artists: Any, state: FitState) -> list[Any]:
        """Fit every degree, and update the curve, the error lines and the caption."""
        curve, train_points, train_line, val_line, overflow_markers, degree_line, caption = artists
        rows = (state.first_row + np.arange(state.reading_count)) % len(self.y)
        lam = state.lam if state.penalised else 0.0
        models = [self.fit(self.X[rows, :degree], self.y[rows], lam) for degree in DEGREES]
        train_errors = _compute_rms_errors(self.X[rows], self.y[rows], models)
        validation_errors = _compute_rms_errors(self.X_val, self.y_val, models)
        degree_index = state.degree - 1
        curve.set_data(DAY, mask_overflow(_predict_with_models(self.X_day, models)[degree_index]))
        train_points.set_data(self.x[rows], self.y[rows])
        train_line.set_data(DEGREES, clip_errors(train_errors, MAX_ERROR)[0])
        for artist, y_values in zip(
            (val_line, overflow_markers), clip_errors(validation_errors, MAX_ERROR), strict=True
        ):
            artist.set_data(DEGREES, y_values)
        degree_line.set_xdata([state.degree] * 2)
        penalty = f"lam {lam:.2g}" if state.penalised else "no penalty"
        caption.set_text(
            f"Degree {state.degree}, {penalty}: training error {train_errors[degree_index]:,.2f}, "
            f"validation error {validation_errors[degree_index]:,.2f}"
        )
        return artists

    def create_controls(self) -> list[Any]:
        """Return the sliders, the penalty's checkbox and a button that selects other readings."""
        from ipywidgets import Checkbox, FloatLogSlider, IntSlider

        return [
            self.bind_control("degree", IntSlider(min=1, max=DEGREES[-1], description="degree")),
            self.bind_control(
                "reading_count",
                IntSlider(min=MIN_READINGS, max=len(self.y), description="readings"),
            ),
            self.bind_control("penalised", Checkbox(description="penalty")),
            self.bind_control("lam", FloatLogSlider(min=-8, max=2, step=0.25, description="lam")),
            self.create_button(
                "Other readings",
                lambda state: replace(state, first_row=state.first_row + MIN_READINGS),
            ),
        ]


def _predict_with_models(X: np.ndarray, models: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """Return one row of predictions per model, from as many columns of `X` as its degree."""
    return np.array([X[:, : len(w)] @ w + b for w, b in models])


def _compute_rms_errors(
    X: np.ndarray, y: np.ndarray, models: list[tuple[np.ndarray, float]]
) -> np.ndarray:
    return np.sqrt(np.mean((_predict_with_models(X, models) - y) ** 2, axis=1))
