"""An interactive figure that steps through a descent at an adjustable rate, for lab 3."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdutils.explorers.base import Explorer
from gdutils.plots.style import BLACK, BLUE, GREEN, GREY, RED, label_axes, mask_overflow, panels

# Each is a formula in words, the cost, and its slope.
LANDSCAPES: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "convex": ("w²", np.square, lambda w: np.multiply(2, w)),
    "non-convex": (
        "sin 3w + w²",
        lambda w: np.sin(3 * w) + np.square(w),
        lambda w: 3 * np.cos(3 * w) + 2 * w,
    ),
}
AXIS_LIMIT = 3.2
COORDINATE_LIMIT = 100  # Far outside the axes. A much longer arrow is slow to draw.


@dataclass(frozen=True)
class DescentState:
    """Hold the state of a `RateExplorer`."""

    landscape: str = "convex"
    rate: float = 0.2
    start: float = 2.0
    step_rates: tuple[float, ...] = ()  # The rate of each step so far, to replay from any start.


class RateExplorer(Explorer[DescentState]):
    """Show the steps so far and the next one, computed by the student's `descend`."""

    def __init__(self, descend: Callable[..., Any]) -> None:
        self.descend = descend
        super().__init__(DescentState())

    def compute_positions(self, state: DescentState) -> np.ndarray:
        """Return w at the start, after each step so far, and after the next step."""
        slope, ws = LANDSCAPES[state.landscape][2], [state.start]
        for rate in (*state.step_rates, state.rate):
            # A plain float, as in the checks: an answer may test the type of its start.
            ws.append(float(np.ravel(self.descend(slope, ws[-1], rate, 1))[-1]))
        return np.array(ws, dtype=float)

    def draw_background(self, figure: Any, state: DescentState) -> Any:
        """Draw the axes and the legend, and return the animated artists."""
        from matplotlib.patches import FancyArrowPatch

        _, (ax,) = panels(1, 6.6, 4.2, figure=figure)
        ax.set(xlim=(-AXIS_LIMIT, AXIS_LIMIT), ylim=(-1.5, 11))
        ax.plot([], [], color=RED, linewidth=2, label="next update to w")
        ax.plot([], [], color=GREEN, linewidth=2, label="change in cost")
        ax.plot([], [], ".-", color=GREY, label="steps so far")
        label_axes(ax, "w", "cost")
        (curve,) = ax.plot([], [], color=BLUE, animated=True)
        (trail,) = ax.plot([], [], ".-", color=GREY, linewidth=0.9, animated=True)
        (position_marker,) = ax.plot([], [], "o", color=BLACK, markersize=8, animated=True)
        arrow_style: dict[str, Any] = {
            "mutation_scale": 14,
            "shrinkA": 0,
            "shrinkB": 0,
            "linewidth": 2,
        }
        arrows = [
            ax.add_patch(
                FancyArrowPatch(
                    (0, 0), (0, 0), arrowstyle="->", color=colour, animated=True, **arrow_style
                )
            )
            for colour in (RED, GREEN)
        ]
        caption = ax.text(0, 1.12, "", transform=ax.transAxes, animated=True)
        return curve, trail, *arrows, position_marker, caption

    def update_artists(self, artists: Any, state: DescentState) -> list[Any]:
        """Update the curve, the path, the two arrows and the caption."""
        curve, trail, update_arrow, cost_arrow, position_marker, caption = artists
        formula, cost, _ = LANDSCAPES[state.landscape]
        grid, ws = np.linspace(-AXIS_LIMIT, AXIS_LIMIT, 150), self.compute_positions(state)
        costs = cost(ws)
        curve.set_data(grid, cost(grid))
        trail.set_data(mask_overflow(ws[:-1]), mask_overflow(costs[:-1]))
        (w, w_next), (current_cost, next_cost) = np.nan_to_num(
            [ws[-2:], costs[-2:]], nan=COORDINATE_LIMIT
        ).clip(-COORDINATE_LIMIT, COORDINATE_LIMIT)
        position_marker.set_data([w], [current_cost])
        update_arrow.set_positions((w, current_cost), (w_next, current_cost))
        cost_arrow.set_positions((w_next, current_cost), (w_next, next_cost))
        caption_suffix = "" if abs(w) < AXIS_LIMIT else " (off the picture)"
        caption.set_text(
            f"{formula}, step {len(state.step_rates)}: w = {ws[-2]:.3g}, cost = {costs[-2]:.3g}"
            f"{caption_suffix}"
        )
        return list(artists)

    def create_controls(self) -> list[Any]:
        """Return the step and reset buttons, the sliders and the cost function's dropdown."""
        from ipywidgets import Dropdown, FloatSlider

        return [
            self.create_button(
                "Step", lambda state: replace(state, step_rates=(*state.step_rates, state.rate))
            ),
            self.create_button("Reset", lambda state: replace(state, step_rates=())),
            self.bind_control(
                "rate", FloatSlider(min=0.01, max=1.2, step=0.01, description="rate")
            ),
            self.bind_control("start", FloatSlider(min=-3, max=3, step=0.1, description="start")),
            self.bind_control(
                "landscape", Dropdown(options=list(LANDSCAPES), description="landscape")
            ),
        ]
