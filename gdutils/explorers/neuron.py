"""An interactive figure in which sliders set a neuron's weights and bias, for lab 5."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdutils.explorers.base import Explorer
from gdutils.plots.neuron import (
    GRID_SIZE,
    TARGET_MARKER_STYLES,
    draw_output_image,
    evaluate_on_grid,
)
from gdutils.plots.style import BLACK, label_axes, mask_overflow, panels

CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
GATES = {"OR": (0, 1, 1, 1), "AND": (0, 0, 0, 1), "NAND": (1, 1, 1, 0), "XOR": (0, 1, 1, 0)}
_GRID_AXIS = np.linspace(-0.4, 1.4, GRID_SIZE)


@dataclass(frozen=True)
class NeuronState:
    """Hold the state of a `NeuronExplorer`."""

    gate: str = "AND"
    w0: float = 4.0
    w1: float = 4.0
    b: float = -2.0


class NeuronExplorer(Explorer[NeuronState]):
    """Show the output of `neuron(X, w, b, activation)` against a logic gate's targets."""

    def __init__(self, neuron: Callable[..., Any], activation: Callable[..., Any]) -> None:
        self.neuron, self.activation = neuron, activation
        super().__init__(NeuronState())

    def draw_background(self, figure: Any, state: NeuronState) -> Any:
        """Draw the axes, and return the animated artists."""
        _, (ax,) = panels(1, 4.2, 4.3, figure=figure)
        image = draw_output_image(ax, _GRID_AXIS, _GRID_AXIS, np.zeros((GRID_SIZE, GRID_SIZE)))
        markers = [ax.plot([], [], **marker)[0] for marker in TARGET_MARKER_STYLES.values()]
        (boundary,) = ax.plot([], [], color=BLACK, linewidth=1.2, label="output 0.5")
        texts = [ax.text(x, y + 0.07, "", ha="center") for x, y in CORNERS]
        label_axes(ax, "first input", "second input")
        heading = figure.text(0.2, 0.94, "", fontsize=11)
        for artist in (image, boundary, heading, *markers, *texts):
            artist.set_animated(True)
        return image, boundary, heading, markers, texts

    def update_artists(self, artists: Any, state: NeuronState) -> list[Any]:
        """Update the output image, the decision boundary and the count of correct outputs."""
        from contourpy import contour_generator

        def predict(points: np.ndarray) -> Any:
            return self.neuron(points, np.array([state.w0, state.w1]), state.b, self.activation)

        image, boundary, heading, markers, texts = artists
        output_grid = evaluate_on_grid(predict, _GRID_AXIS, _GRID_AXIS)
        image.set_data(output_grid)
        segments: Any = contour_generator(
            _GRID_AXIS, _GRID_AXIS, output_grid, line_type="Separate"
        ).lines(0.5)
        boundary.set_data(*(max(segments, key=len).T if segments else ([], [])))
        targets, outputs = (
            np.array(GATES[state.gate]),
            mask_overflow(predict(CORNERS.copy())).ravel(),
        )
        for target, marker in zip(TARGET_MARKER_STYLES, markers, strict=True):
            marker.set_data(*CORNERS[targets == target].T)
        for text, output in zip(texts, outputs, strict=True):
            text.set_text(f"{output:.2f}")
        correct_count = np.sum(np.abs(outputs - targets) < 0.5)
        heading.set_text(f"{state.gate}: {correct_count} of 4 correct")
        return [image, boundary, heading, *markers, *texts]

    def create_controls(self) -> list[Any]:
        """Return the gate's dropdown and the sliders."""
        from ipywidgets import Dropdown, FloatSlider

        sliders = [
            self.bind_control(field, FloatSlider(min=-10, max=10, step=0.5, description=name))
            for field, name in (("w0", "w[0]"), ("w1", "w[1]"), ("b", "b"))
        ]
        return [
            self.bind_control("gate", Dropdown(options=list(GATES), description="gate")),
            *sliders,
        ]
