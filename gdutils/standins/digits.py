"""Lab 10's mock gradient, and the data and classifier of its challenge."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdutils.data import load_digits

TO_LEARN, TO_READ, HIDDEN_SIZE = 1200, 500, 32
NOT_A_NETWORK = "something that does not have the shapes of params"


def toy_gradient() -> Callable[..., list[np.ndarray]]:
    """A made-up gradient: each array of params, plus b2[0], minus the mean of y * X[:, 0]."""

    def gradient(X: Any, y: Any, params: Any) -> list[np.ndarray]:
        offset = np.ravel(params[-1])[0] - np.matmul(y, np.asarray(X)[:, 0]) / np.shape(y)[0]
        return [np.add(array, offset) for array in params]

    return gradient


class DigitsProblem(NamedTuple):
    """Hold the training set, the initial network and the held-out set."""

    X: np.ndarray
    y: np.ndarray
    params: list[np.ndarray]
    X_new: np.ndarray
    y_new: np.ndarray


def make_obfuscated_digits(seed: int) -> DigitsProblem:
    """Return the training set, initial network and held-out set for `seed`.

    `seed` selects the held-out images and the pixels whose sign is flipped, so a pretrained network
    does not fit. The matching rows of W1 are flipped too. Training is then bitwise identical for
    every seed, so an answer that passes its check does not depend on luck in grading.
    """
    images, labels = load_digits()
    # Unlike default_rng, RandomState guarantees the same numbers in every version of NumPy.
    fixed_rng, seeded_rng = np.random.RandomState(1), np.random.RandomState(seed)
    train_rows, test_rows = np.split(fixed_rng.permutation(len(labels)), [TO_LEARN])
    test_rows = seeded_rng.permutation(test_rows)[:TO_READ]
    pixel_order, signs = fixed_rng.permutation(64), seeded_rng.permutation([-1, 1] * 32)
    X, X_new = (images[rows].take(pixel_order, axis=1) for rows in (train_rows, test_rows))
    mean, scale = X.mean(axis=0), signs / 8
    params = [
        fixed_rng.normal(size=(64, HIDDEN_SIZE)) / np.sqrt(64) * signs[:, None],
        np.zeros(HIDDEN_SIZE),
        fixed_rng.normal(size=(HIDDEN_SIZE, 10)) / np.sqrt(HIDDEN_SIZE),
        np.zeros(10),
    ]
    return DigitsProblem(
        (X - mean) * scale, labels[train_rows], params, (X_new - mean) * scale, labels[test_rows]
    )


def make_classifier(seed: int, order_seed: int | None = None) -> Callable[..., np.ndarray]:
    """Labels the held-out images with the network W1, b1, W2, b2.

    `order_seed` shuffles the images. In grading this function stays in the grader, so the student's
    process has neither the images nor their order, and cannot match any known labels to them. The
    true labels are the function's attribute `labels`.
    """
    _, _, initial_network, images, labels = make_obfuscated_digits(seed)
    if order_seed is not None:
        order = np.random.RandomState(order_seed).permutation(TO_READ)
        images, labels = images[order], labels[order]

    def classify(*network: np.ndarray) -> np.ndarray:
        # With more than ten outputs, a network could identify each image.
        if not _has_same_shapes(network, initial_network):
            raise ValueError("network must have the shapes of params")
        W1, b1, W2, b2 = network
        return np.argmax(np.dot(np.tanh(np.dot(images, W1) + b1), W2) + b2, axis=1)

    classify.labels = labels  # type: ignore[attr-defined]
    return classify


def readings(
    answer: Callable[..., Any], seed: int, classify: Callable[..., np.ndarray] | None = None
) -> Any:
    """Return the labels that `classify` predicts with the network that `answer` trains."""
    X, y, initial_network = make_obfuscated_digits(seed)[:3]
    trained_params = answer(X, y, list(initial_network))
    if trained_params is None:
        return None
    try:
        network = [np.asarray(array, dtype=float) for array in trained_params]
    except (TypeError, ValueError):
        return NOT_A_NETWORK
    if not _has_same_shapes(network, initial_network):
        return NOT_A_NETWORK
    return (classify or make_classifier(seed))(*network)


def _has_same_shapes(network: Sequence[np.ndarray], initial_network: Sequence[np.ndarray]) -> bool:
    return list(map(np.shape, network)) == list(map(np.shape, initial_network))


def warm_up() -> None:
    """Read the digits file once in the fork server, so that no student's process has to."""
    readings(lambda X, y, params: params, 0)
