"""An interactive figure that compares the student's optimisers, for lab 7."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gdutils.explorers.base import Explorer
from gdutils.plots.momentum import (
    RELATIVE_COST_LABEL,
    compute_path_trace,
    draw_target_cost,
    draw_valley,
)
from gdutils.plots.style import BLACK, BLUE, GREEN, ORANGE, RED, label_axes, panels
from gdutils.standins.momentum import RAVINE, ROSENBROCK, TILTED_RAVINE

VALLEYS = {"ravine": RAVINE, "tilted ravine": TILTED_RAVINE, "Rosenbrock": ROSENBROCK}
OPTIMISER_STYLES = {
    "plain": (BLACK, "o"),
    "momentum": (BLUE, "s"),
    "Nesterov": (RED, "D"),
    "RMSProp": (ORANGE, "v"),
    "Adam": (GREEN, "^"),
}
STEPS = 200
EPSILON = 1e-8

Optimiser = Callable[..., Any]


@dataclass(frozen=True)
class ComparisonState:
    """Hold the state of an `OptimiserRace`."""

    valley_name: str = "ravine"
    rate: float = 1.0  # In units of 1 / (steepest curvature), so that it suits every valley.
    adaptive_rate: float = 0.2
    beta: float = 0.85
    step: int = STEPS


class OptimiserRace(Explorer[ComparisonState]):
    """Compare five optimisers on one cost function. Plain descent is momentum with beta 0."""

    def __init__(
        self, momentum: Optimiser, nesterov: Optimiser, rmsprop: Optimiser, adam: Optimiser
    ) -> None:
        self._optimisers = momentum, momentum, nesterov, rmsprop, adam
        # Most controls change the arguments of only some optimisers, so runs are cached.
        self._run_cached = lru_cache(maxsize=32)(_run_optimiser)
        super().__init__(ComparisonState())
        for valley_name in VALLEYS.keys() - {self.state.valley_name}:
            self.render_png(replace(self.state, valley_name=valley_name))  # Caches the background.

    def compute_traces(self, state: ComparisonState) -> list[tuple[np.ndarray, ...]]:
        """Return the steps, points and relative costs of each optimiser, in legend order."""
        alpha = state.rate / np.linalg.eigvalsh(VALLEYS[state.valley_name].hessian).max()
        hyperparameters = (
            (alpha, 0.0),
            (alpha, state.beta),
            (alpha, state.beta),
            (state.adaptive_rate, 0.9, EPSILON),
            (state.adaptive_rate, state.beta, 0.999, EPSILON),
        )
        pairs = zip(self._optimisers, hyperparameters, strict=True)
        return [
            self._run_cached(optimiser, state.valley_name, *arguments)
            for optimiser, arguments in pairs
        ]

    def get_background_key(self, state: ComparisonState) -> str:
        """Return the cost function's name, which decides the contours."""
        return state.valley_name

    def draw_background(self, figure: Any, state: ComparisonState) -> list[tuple[Any, Any]]:
        """Draw the contours and the target, and return two animated lines per optimiser."""
        _, (contour_ax, cost_ax) = panels(2, width=5.5, figure=figure)
        draw_valley(contour_ax, VALLEYS[state.valley_name])
        draw_target_cost(cost_ax)
        cost_ax.set_xlim(0, STEPS * 1.03)
        lines = []
        for name, (colour, marker) in OPTIMISER_STYLES.items():
            line_style = {"color": colour, "marker": marker, "markersize": 5, "linewidth": 1}
            contour_ax.plot([], [], label=name, **line_style)
            path_line, cost_line = (
                ax.plot([], [], markevery=[-1], animated=True, **line_style)[0]
                for ax in (contour_ax, cost_ax)
            )
            lines.append((path_line, cost_line))
        label_axes(contour_ax, "w[0]", "w[1]", f"The race to the star: {state.valley_name}")
        label_axes(cost_ax, "step", RELATIVE_COST_LABEL, "The cost after each step")
        return lines

    def update_artists(self, artists: list[tuple[Any, Any]], state: ComparisonState) -> list[Any]:
        """Update each optimiser's lines to show the steps up to `state.step`."""
        visible_steps = slice(state.step + 1)
        for (path_line, cost_line), (steps, points, relative_costs) in zip(
            artists, self.compute_traces(state), strict=True
        ):
            path_line.set_data(*points[:, visible_steps])
            cost_line.set_data(steps[visible_steps], relative_costs[visible_steps])
        return [line for pair in artists for line in pair]

    def create_controls(self) -> list[Any]:
        """Return the cost function's dropdown and the sliders."""
        from ipywidgets import Dropdown, FloatLogSlider, FloatSlider, IntSlider

        controls = {
            "valley_name": Dropdown(options=list(VALLEYS), description="course"),
            "step": IntSlider(min=0, max=STEPS, description="step"),
            "beta": FloatSlider(min=0, max=0.99, step=0.01, description="beta"),
            "rate": FloatSlider(
                min=0.1, max=4, step=0.05, description="rate: plain, momentum, Nesterov"
            ),
            "adaptive_rate": FloatLogSlider(
                min=-2, max=0.3, step=0.05, description="rate: RMSProp, Adam"
            ),
        }
        return [self.bind_control(field, control) for field, control in controls.items()]


def _run_optimiser(
    optimiser: Optimiser, valley_name: str, *settings: float
) -> tuple[np.ndarray, ...]:
    valley = VALLEYS[valley_name]
    with np.errstate(all="ignore"):
        return compute_path_trace(
            valley, optimiser(valley.gradient, np.array(valley.start), *settings, STEPS)
        )
