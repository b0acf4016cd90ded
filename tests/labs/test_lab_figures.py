"""Figures stay readable for unusual results, and explorers display an explanatory note."""

import subprocess
import sys
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from autograder.authoring.lab import load_lab
from gdutils.explorers.base import MISSING_WIDGETS_NOTE, RESTART_NOTE, STATIC_IMAGE_NOTE
from gdutils.explorers.divergence import RateExplorer
from gdutils.plots.backprop import plt_graph
from gdutils.plots.curves import plt_curves
from gdutils.plots.divergence import animate_descents

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: animate_descents(np.square, [[1, -1e3, 1e6], [2, -2e3, 2e6]]),
        lambda: plt_curves([0, 1], {"tiny": [1e-9, 3e-9]}, "x", "y"),
        lambda: plt_curves([0, 1], {"nearly level": [1000.00001, 1000.00002]}, "x", "y"),
    ],
)
def test_axis_multiplier_is_visible(draw):
    figure = draw().figure
    figure.draw_without_rendering()
    (ax,) = figure.axes
    multiplier = ax.yaxis.get_offset_text()
    box = multiplier.get_window_extent()
    assert multiplier.get_text() and box.x0 >= 0
    assert not box.overlaps(ax.get_legend().get_window_extent())


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("arrange", [list, lambda order: order[::-1], lambda order: order * 2])
def test_graph_nodes_do_not_overlap_in_any_order(arrange, wide):
    lab = SimpleNamespace(**load_lab("08_backprop").build_namespace({}))
    x, y = lab.Node(3), lab.Node(2)
    output = sum(map(lab.Node, range(3)), x) if wide else (product := x * y) * (product + x)
    order = lab.topological_order(output)
    ax = plt_graph(arrange(order), grads=True)
    ax.figure.draw_without_rendering()
    boxes = [
        text.get_bbox_patch().get_window_extent() for text in ax.texts if "value" in text.get_text()
    ]
    assert len(boxes) == len(order)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert len(ax.get_xticks()) == 4


@pytest.mark.parametrize(
    ("kernel", "widgets", "note"),
    [
        (True, True, RESTART_NOTE),
        (True, False, MISSING_WIDGETS_NOTE),
        (False, True, STATIC_IMAGE_NOTE),
    ],
    ids=["live", "without ipywidgets", "without a kernel"],
)
def test_explorer_displays_a_static_image_and_a_note(monkeypatch, kernel, widgets, note):
    import ipywidgets  # noqa: F401  It must not meet the stand-in for the shell.

    displayed = []
    shell = SimpleNamespace(kernel=None) if kernel else None
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: displayed.append(bundle))
    if not widgets:
        monkeypatch.setitem(sys.modules, "ipywidgets", None)
    RateExplorer(load_lab("03_divergence").evaluate_answer("descend"))._ipython_display_()
    note_bundle, image_bundle = displayed
    assert note_bundle["text/plain"] == note
    assert image_bundle["image/png"].startswith(b"\x89PNG")
    assert (WIDGET in image_bundle) == (kernel and widgets)


def test_plots_and_explorers_import_only_numpy():
    script = """
import os, pkgutil, sys, threading
import numpy
vars(os).pop("fork", None)
del threading.Thread.start
before = set(sys.modules)
for package in ("gdutils.plots", "gdutils.explorers"):
    for module in pkgutil.iter_modules(pkgutil.resolve_name(package).__path__):
        __import__(f"{package}.{module.name}")
print(*sorted({name.split(".")[0] for name in sys.modules.keys() - before}))
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(loaded) - sys.stdlib_module_names - {"numpy"} == {"gdutils"}
