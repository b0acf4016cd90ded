"""An interactive figure of the rate, feature scaling and batch size, for lab 4."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.explorers.base import Explorer
from gdutils.plots.scaling import MINIMUM_MARKER_STYLE, Run, subsample_run
from gdutils.plots.style import BLUE, GREY, RED, label_axes, panels
from gdutils.plots.surface import CostSurface

AXIS_MIN, AXIS_MAX = -40, 140
MAX_EPOCHS = 20
DIVERGED_COST = 1e8  # Above the cost anywhere within the axes.


@dataclass(frozen=True)
class TrainingState:
    """Hold the state of a `BatchExplorer`."""

    alpha: float = 0.001
    scaled: bool = False
    epochs: int = 10
    batch_size: int = 64
    w0: float = -25.0
    w1: float = 120.0


class BatchExplorer(Explorer[TrainingState]):
    """Run `train(X, y, alpha, batch_size, orders, (w, b))` on centred X or scaled Z."""

    def __init__(self, X: ArrayLike, Z: ArrayLike, y: ArrayLike, train: Callable[..., Run]) -> None:
        self.features = {False: np.asarray(X), True: np.asarray(Z)}
        self.y, self.train = np.asarray(y), train
        self.surfaces = {scaled: CostSurface(table, y) for scaled, table in self.features.items()}
        # The same shuffles in every frame, so that only the control that moved changes the path.
        rng = np.random.default_rng(0)
        self.orders = [rng.permutation(len(self.y)) for _ in range(MAX_EPOCHS)]
        super().__init__(TrainingState())

    def draw_background(self, figure: Any, state: TrainingState) -> Any:
        """Draw the axes, and return the animated artists."""
        _, (ax,) = panels(1, 4.9, 4.6, figure=figure)
        # Both surfaces share these axes, so their contours are animated over one background.
        artists = [
            *ax.plot([], [], color=GREY, linewidth=0.6, animated=True),
            *ax.plot([], [], color=BLUE, linewidth=1, markersize=5, animated=True),
            *ax.plot([], [], "s", color=RED, animated=True),
            *ax.plot([], [], animated=True, **MINIMUM_MARKER_STYLE),
            ax.text(0, 1.02, "", transform=ax.transAxes, fontsize=10, animated=True),
        ]
        ax.set(xlim=(AXIS_MIN, AXIS_MAX), ylim=(AXIS_MIN, AXIS_MAX), aspect="equal")
        label_axes(ax, "w[0]", "w[1]")
        figure.text(0.5, 0.95, "From the start (square) to the lowest cost (star)", ha="center")
        return artists

    def update_artists(self, artists: Any, state: TrainingState) -> list[Any]:
        """Train with the settings in `state`, and update the contours, the path and the caption."""
        contours, path, start_marker, minimum_marker, caption = artists
        surface, w = self.surfaces[state.scaled], [state.w0, state.w1]
        X, orders = self.features[state.scaled], self.orders[: state.epochs]
        # The axes do not show the bias, so it starts at its optimum and adds no visible noise.
        b = float(surface.optimum[-1])
        run = self.train(X, self.y, state.alpha, state.batch_size, orders, (np.array(w), b))
        steps, points = subsample_run(run, [*w, b])
        (cost,) = surface.compute_costs(points[-1:])
        # Points far outside the axes draw slowly and hide the contours.
        visible_points = points[
            np.logical_and.accumulate(np.abs(points[:, :2]).max(axis=1) < 1e6), :2
        ]
        contours.set_data(*surface.compute_contours((AXIS_MAX - AXIS_MIN) / 4).T)
        path.set(data=visible_points.T, marker="." if len(visible_points) < 150 else "")
        start_marker.set_data(*points[:1, :2].T)
        minimum_marker.set_data(*surface.optimum[:2, None])
        cost_text = f"cost {cost:,.0f}" if cost < DIVERGED_COST else "blown up"
        caption.set_text(
            f"After step {steps[-1]}: {cost_text} (lowest {surface.minimum_cost:,.0f})"
        )
        return artists

    def create_controls(self) -> list[Any]:
        """Return the sliders and the scaling checkbox."""
        from ipywidgets import Checkbox, FloatLogSlider, FloatSlider, IntSlider

        return [
            self.bind_control(
                "alpha", FloatLogSlider(min=-5, max=0.5, step=0.05, description="alpha")
            ),
            self.bind_control("scaled", Checkbox(description="standardise")),
            self.bind_control("epochs", IntSlider(min=1, max=MAX_EPOCHS, description="epochs")),
            self.bind_control("batch_size", IntSlider(min=1, max=64, description="batch size")),
            self.bind_control(
                "w0", FloatSlider(min=AXIS_MIN, max=AXIS_MAX, step=1, description="start w[0]")
            ),
            self.bind_control(
                "w1", FloatSlider(min=AXIS_MIN, max=AXIS_MAX, step=1, description="start w[1]")
            ),
        ]
