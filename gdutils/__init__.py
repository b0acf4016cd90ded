"""Checks, hints, figures and explorers for the gdlabs notebooks."""

from importlib import import_module
from typing import Any

# The module of each export. It is imported on first use, so that `import gdutils` is fast.
EXPORT_MODULES = {
    "check": "interactive.checks",
    "hint": "interactive.checks",
    "needs": "interactive.needs",
    "progress": "interactive.progress",
    "start_quiz": "interactive.practice_quiz",
    "CheckFailed": "interactive.checks",
    "Cause": "checking.models",
    "plt_house_x": "plots.regression",
    "plt_gradients": "plots.regression",
    "plt_cost_history": "plots.regression",
    "plt_contour_wgrad": "plots.regression",
    "plt_divergence": "plots.regression",
}
__all__ = list(EXPORT_MODULES)


def __getattr__(name: str) -> Any:
    if name not in EXPORT_MODULES:
        raise AttributeError(f"module 'gdutils' has no attribute {name!r}")
    return getattr(import_module(f"gdutils.{EXPORT_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
