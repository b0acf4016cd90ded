"""Tune the garbage collector, which spends up to a third of a short process on live objects."""

import atexit
import gc


def reduce_gc_frequency() -> None:
    """Raise the collection thresholds. Call at the start of a gdlabs process, before imports."""
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)  # The last collection, at exit, then has nothing to visit.
