"""Loaders of the labs' data sets. README.md in this directory gives their licences and credit."""

from functools import cache
from pathlib import Path

import numpy as np


def load_penguins() -> tuple[np.ndarray, np.ndarray]:
    """Return bill length, bill depth and flipper length (mm) of 342 penguins, and masses (g)."""
    path = Path(__file__).with_name("penguins.csv")
    table = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=range(2, 6), encoding="utf-8")
    complete_rows = table[~np.isnan(table).any(axis=1)]
    return complete_rows[:, :3], complete_rows[:, 3]


def make_houses() -> tuple[np.ndarray, np.ndarray]:
    """Return area (m²) and bedrooms of 50 synthetic houses, and prices ($1000), cheapest first."""
    # Unlike default_rng, RandomState guarantees the same numbers in every version of NumPy.
    rng = np.random.RandomState(4)
    # Mirrored areas and ten of each bedroom count: the average house is exactly (100, 3).
    offsets = rng.randint(1, 56, 25)
    area = 100.0 + np.concatenate([offsets, -offsets])
    bedrooms = 1 + np.argsort(np.argsort(area + rng.normal(0, 80, 50))) // 10
    price = np.round(2 * area + 35 * bedrooms + rng.normal(45, 20, 50))
    price_order = np.argsort(price, kind="stable")
    return np.column_stack([area, bedrooms])[price_order], price[price_order]


def load_digits() -> tuple[np.ndarray, np.ndarray]:
    """Return 1,797 handwritten digits as rows of 64 pixels from 0 to 16, and their labels."""
    table = _read_digits_table()
    return table[:, :64].astype(float), table[:, 64].astype(int)


@cache
def _read_digits_table() -> np.ndarray:
    return np.loadtxt(Path(__file__).with_name("digits.csv.gz"), delimiter=",", dtype=np.uint8)
