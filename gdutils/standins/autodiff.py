"""Mock arguments for lab 06, and callers for answers that autograd or Matplotlib must run."""

import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np

from gdutils.checking.comparison import get_shape, values_match
from gdutils.checking.serialization import serialize_value
from gdutils.standins.notebook import get_answer_globals, patch_global

PLAIN_NUMPY = (
    "`np` is now plain NumPy in this notebook, so autograd loses track. Delete any `import numpy "
    "as np`, and then run the notebook's first code cell again to get this lab's `np` back."
)


def warm_up() -> None:
    """Use SymPy and Matplotlib once in the fork server: first use loads more than the import."""
    import sympy

    s, t = sympy.symbols("s t")
    (sympy.sin(s * t) + s**2 / t + sympy.exp(2 * s)).diff(s).subs({s: 0.5, t: 2}).evalf()
    drawing(lambda ax: (ax.scatter(0, 0), ax.plot(0, 0)), empty_axes())


def formula(text: str) -> Any:
    """The SymPy formula with this text."""
    import sympy

    # Enough for arithmetic on symbols and integers. The default imports all of SymPy each time.
    return sympy.parse_expr(text, global_dict={"Symbol": sympy.Symbol, "Integer": sympy.Integer})


def symbols(names: str) -> list[Any]:
    """A list of SymPy symbols, in this order."""
    import sympy

    return sympy.symbols(names.split())


def shifted_bowl(centre: list[float]) -> Callable[..., Any]:
    """The function (p[0] - centre[0])**2 + (p[1] - centre[1])**2, and so on."""
    return lambda p: sum((p[i] - coordinate) ** 2 for i, coordinate in enumerate(centre))


def tilted_trough() -> Callable[..., Any]:
    """The function (p[0] - 2*p[1])**2 / 4 + p[1]."""
    return lambda p: (p[0] - 2 * p[1]) ** 2 / 4 + p[1]


def toy_loss() -> Callable[..., Any]:
    """A made-up loss, w*(w + b - x[0]) + b*(2*b - y[0])."""
    return lambda x, y, w, b: w * (w + b - x[0]) + b * (2 * b - y[0])


def seeded(seed: int) -> np.random.Generator:
    """The generator np.random.default_rng(seed)."""
    return np.random.default_rng(seed)


def arch(top: float) -> Callable[..., Any]:
    """A made-up model, top - x**2."""
    return lambda x: top - np.asarray(x) ** 2


def empty_axes() -> Any:
    """An empty Matplotlib axes."""
    return pickle.loads(_pickle_axes())


def with_formulas_as_text(answer: Callable[..., Any], **args: Any) -> Any:
    """Call `answer`, and convert each formula that still has free symbols to a string."""
    from sympy import MatrixBase, NDimArray

    def format_formula(item: Any) -> Any:
        # A `Derivative` is unevaluated until `doit` is called.
        evaluated = item.doit() if hasattr(item, "doit") else item
        return str(evaluated) if getattr(evaluated, "free_symbols", None) else evaluated

    result = answer(*args.values())
    if isinstance(result, list | tuple | Iterator | MatrixBase | NDimArray):
        return [format_formula(item) for item in result]
    return format_formula(result)


def three_draws(answer: Callable[..., Any], rng: np.random.Generator, **args: Any) -> Any:
    """Return the samples, and the first three drawn with the same seed and with another seed."""
    generators = rng, deepcopy(rng), rng.spawn(1)[0]
    draws = [serialize_value(answer(generator, *args.values())) for generator in generators]
    if any(len(size := get_shape(draw) or ()) != 2 or size[0] != 2 for draw in draws):
        return draws[0]
    # Three decimals keep the recorded cases small and a failing call readable.
    samples, same_seed_samples, other_seed_samples = (np.round(draw, 3) for draw in draws)
    return {
        "x": samples[0],
        "y": samples[1],
        "same seed": same_seed_samples[:, :3],
        "other seed": other_seed_samples[:, :3],
    }


def value_and_slopes(answer: Callable[..., Any], x: Any, y: Any, w: float, b: float) -> Any:
    """Return the loss that `answer` computes, and its autograd slopes along `w` and `b`."""
    value = answer(x, y, w, b)
    if value is None:
        return None
    _require_one_number(value)
    if _is_broken_by_plain_numpy(answer, x, y, w, b):
        raise TypeError(PLAIN_NUMPY)
    return {"loss": value, "slopes along w and b": _compute_slopes(answer, x, y, w, b)}


def _compute_slopes(loss: Callable[..., Any], *args: Any) -> Any:
    from autograd import grad

    with _convert_errors("autograd cannot follow your loss"):
        return grad(loss, (2, 3))(*args)


def _is_broken_by_plain_numpy(loss: Callable[..., Any], *args: Any) -> bool:
    """Return whether the slopes are wrong because the notebook's `np` is not autograd's.

    An import persists after its line is deleted, so the answer's source may not show it.
    """
    import autograd.numpy

    def compute_slopes_with(module: Any) -> Any:
        try:
            with patch_global(loss, "np", module):
                return serialize_value(_compute_slopes(loss, *args))
        except TypeError:
            return None

    if get_answer_globals(loss).get("np") is not np:
        return False
    correct_slopes = compute_slopes_with(autograd.numpy)
    return correct_slopes is not None and not values_match(compute_slopes_with(np), correct_slopes)


def value_and_vjp(answer: Callable[..., Any], x: Any, g: float) -> Any:
    """Return the primitive `answer`'s value at `x`, and its vector-Jacobian product with `g`."""
    from autograd import make_vjp

    value = answer(x)
    if value is None:
        return None
    _require_one_number(value)
    # Otherwise autograd would differentiate the body, and never try the student's rule.
    if not _is_primitive(inspect.unwrap(answer, stop=_is_primitive)):
        raise TypeError("logsumexp is not a primitive")
    with _convert_errors("autograd cannot use your rule"):
        slopes = make_vjp(answer)(x)[0](g)
    # Autograd adds the results of rules with `+`, which would join two lists end to end.
    if isinstance(slopes, list | tuple | Iterator):
        raise TypeError("autograd needs an array from your rule")
    return value, slopes


def _is_primitive(function: Any) -> bool:
    """Compare code objects, which all primitives share, since autograd has no public predicate."""
    from autograd.extend import primitive

    primitive_code, other_primitive_code, function_code = (
        getattr(candidate, "__code__", type(candidate))
        for candidate in (primitive(lambda: 0), primitive(lambda x: x), function)
    )
    if primitive_code is not other_primitive_code:
        raise RuntimeError("this check cannot work with this version of autograd")
    return function_code is primitive_code


def _require_one_number(value: Any) -> None:
    if np.size(value) != 1:
        raise ValueError(f"one number is wanted, but the result has the shape {np.shape(value)}")


@contextmanager
def _convert_errors(prefix: str) -> Iterator[None]:
    """Re-raise any exception but a stub's as a TypeError whose message starts with `prefix`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, NotImplementedError) and not error.args:
            raise
        raise TypeError(f"{prefix}: {error}").with_traceback(error.__traceback__) from None


def drawing(answer: Callable[..., Any], ax: Any, **args: Any) -> dict[str, Any]:
    """Return what `answer` draws on `ax`, read from the artists without rendering them."""
    import matplotlib.pyplot as plt
    from matplotlib.collections import PathCollection

    initial_figures = set(plt.get_fignums())
    try:
        answer(ax, *args.values())
    finally:
        new_figures = set(plt.get_fignums()) - initial_figures
        for figure_number in new_figures:
            plt.close(figure_number)
    scatters = [artist for artist in ax.collections if isinstance(artist, PathCollection)]
    points = [point for scatter in scatters for point in np.asarray(scatter.get_offsets()).tolist()]
    lines = []
    for line in ax.lines:
        if line.get_linestyle() != "None" and line.get_linewidth() and len(line.get_xydata()) > 1:
            lines.append(line.get_xydata())
        elif line.get_marker() not in ("None", "none", "", " "):
            points += line.get_xydata().tolist()
    labels = [ax.get_xlabel(), ax.get_ylabel()]
    return {"points": points, "lines": lines, "labels": labels, "new figures": len(new_figures)}


@cache
def _pickle_axes() -> bytes:
    """Return a pickled empty axes. Unpickling takes a tenth of the time of creating one."""
    from matplotlib.figure import Figure

    return pickle.dumps(Figure().add_subplot())
