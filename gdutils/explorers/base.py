"""The base class of interactive figures, which renders the widget and its static fallback."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np

State = TypeVar("State")

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
RESTART_NOTE = (
    "Are the controls missing, or do they do nothing? After a restart or a reload, wake this "
    "explorer by running the cells above it, and then its own cell."
)
MISSING_WIDGETS_NOTE = (
    "This is a still picture, because ipywidgets is not installed. For the controls, run "
    "`%pip install ipywidgets` in a new cell, save, reload the page, and run this cell again."
)
STATIC_IMAGE_NOTE = "This is a still picture. In a running notebook, it has controls."


class Explorer(ABC, Generic[State]):
    """Render a frozen dataclass as a figure, with widgets that change its fields.

    The background is rendered once for each background key, and a frame draws only the animated
    artists over it. Make the explorer the last line of a cell to display it.
    """

    def __init__(self, state: State) -> None:
        self.state = state
        self._backgrounds: dict[Hashable, tuple[Any, Any, Any]] = {}
        self._image: Any = None
        self._error_label: Any = None
        # Drawn now, so that an unfinished answer fails here and not inside the display machinery.
        self.png = self.render_png(state)

    def get_background_key(self, state: State) -> Hashable:
        """Return the part of `state` on which the background depends."""
        return None

    @abstractmethod
    def draw_background(self, figure: Any, state: State) -> Any:
        """Draw the static artists, and return the animated ones for `update_artists`."""

    @abstractmethod
    def update_artists(self, artists: Any, state: State) -> list[Any]:
        """Update the artists that were created with `animated=True`, and return them."""

    @abstractmethod
    def create_controls(self) -> list[Any]:
        """Return the widgets, created with `bind_control` and `create_button`."""

    def render_png(self, state: State) -> bytes:
        """Return the figure for `state` as a PNG."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from PIL import Image

        key = self.get_background_key(state)
        with np.errstate(all="ignore"):
            if key not in self._backgrounds:
                canvas = FigureCanvasAgg(Figure(dpi=90))
                artists = self.draw_background(canvas.figure, state)
                canvas.draw()
                self._backgrounds[key] = canvas, canvas.copy_from_bbox(canvas.figure.bbox), artists
            canvas, background, artists = self._backgrounds[key]
            canvas.restore_region(background)
            for artist in self.update_artists(artists, state):
                canvas.figure.draw_artist(artist)
        png = io.BytesIO()
        pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pixels.save(png, "png", compress_level=1)
        return png.getvalue()

    def set_state(self, state: State) -> None:
        """Make `state` the current state, and update the displayed image."""
        self.state, self.png = state, self.render_png(state)
        if self._image is not None:
            self._image.value = self.png

    def bind_control(self, field: str, control: Any) -> Any:
        """Make `control` set the state's attribute `field`, and return it."""
        control.value = getattr(self.state, field)
        control.style.description_width = "initial"
        if hasattr(control, "readout"):
            control.layout.width, control.layout.max_width = _compute_slider_width(control), "98%"
        control.observe(
            lambda event: self._apply_change(lambda state: replace(state, **{field: event["new"]})),
            "value",
        )
        return control

    def create_button(self, text: str, change: Callable[[Any], Any]) -> Any:
        """Return a button that replaces the state with `change(state)`."""
        import ipywidgets

        button = ipywidgets.Button(description=text, layout={"width": "auto"})
        button.on_click(lambda _: self._apply_change(change))
        return button

    def _apply_change(self, change: Callable[[Any], Any]) -> None:
        try:
            self.set_state(change(self.state))
            self._error_label.value = ""
        except Exception as error:  # JupyterLab would hide it in its log console.
            self._error_label.value = f"Your code raised {type(error).__name__}: {error}"

    def create_widget(self) -> Any:
        """Return a widget that holds the controls, the image and a label for errors."""
        import ipywidgets

        self._image = ipywidgets.Image(value=self.png, layout={"align_self": "flex-start"})
        self._error_label = ipywidgets.Label()
        controls = ipywidgets.Box(self.create_controls(), layout={"flex_flow": "row wrap"})
        return ipywidgets.VBox([controls, self._image, self._error_label])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Return the static image."""
        return {"text/plain": type(self).__name__, "image/png": self.png}

    def _ipython_display_(self) -> None:
        """Display the widget if the front end supports it, and otherwise the static image.

        The note is a separate output, so it remains when the widget's kernel is gone.
        """
        from IPython import get_ipython
        from IPython.display import display

        mime_bundle = self._repr_mimebundle_()
        if not hasattr(get_ipython(), "kernel"):
            note = STATIC_IMAGE_NOTE
        else:
            try:
                mime_bundle[WIDGET_MIME_TYPE] = _create_view_reference(self.create_widget())
                note = RESTART_NOTE
            except ModuleNotFoundError:
                note = MISSING_WIDGETS_NOTE
        display({"text/plain": note, "text/markdown": f"*{note}*"}, raw=True)
        display(mime_bundle, raw=True)


def _create_view_reference(widget: Any) -> dict[str, Any]:
    """Return the display data that makes the front end show `widget`.

    ipywidgets 7, which Colab has, and 8 share this format but no method that returns it.
    """
    return {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}


def _compute_slider_width(slider: Any) -> str:
    """Return a CSS width that fits the label, the readout and at least 4 pixels per step."""
    step_count = round((slider.max - slider.min) / slider.step)
    track_pixels = min(max(4 * step_count, 160), 400)
    return f"calc({len(slider.description)}ch + {track_pixels + 100}px)"
