"""Test the properties that every plot function and explorer must have."""

import matplotlib.pyplot as plt
import pytest
from support.figure_gallery import EXPLORERS, FIGURES, list_control_changes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 100_000])
@pytest.mark.parametrize("name", FIGURES)
def test_plot_labels_its_axes_and_changes_no_rc_param(name, size):
    settings = dict(plt.rcParams)
    figure = FIGURES[name](size).figure
    figure.draw_without_rendering()
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.axes if ax.axison)
    assert dict(plt.rcParams) == settings


@pytest.mark.parametrize("name", EXPLORERS)
def test_explorer_renders_the_limits_of_every_control(name):
    explorer = EXPLORERS[name]()
    assert explorer._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")
    images = set()
    for change_control in list_control_changes(explorer):
        change_control()
        assert not explorer._error_label.value
        images.add(explorer.png)
    assert len(images) > 3
