"""Normalize answers, order them by similarity, and measure their overlap with other texts."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from hashlib import sha256
from itertools import chain, pairwise
from typing import Any

import numpy as np

_VECTOR_SIZE = 512  # Columns of a term vector. A term is a word or a bigram.
_MAX_BLOCK_SIZE = 400  # The maximum number of answers that are compared pairwise.
_NGRAM_LENGTH = 5  # Word sequences of this length are rarely equal by chance.

NGram = tuple[str, ...]


def compute_short_digest(*parts: Any) -> str:
    """Return the first 16 hex digits of the SHA-256 of `parts` as JSON."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:16]


def normalize_answer(text: str) -> str:
    """Normalize case and whitespace, keeping `1 2` distinct from `12` and `x²` from `x2`."""
    normalized_text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return re.sub(r" (?!\w)|(?<!\w) ", "", normalized_text)


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text`."""
    return re.findall(r"\w+", text.casefold())


def list_ngrams(words: Sequence[str]) -> list[NGram]:
    """Return the n-gram that starts at each of `words`."""
    return list(zip(*(words[start:] for start in range(_NGRAM_LENGTH)), strict=False))


def count_shared_words(ngrams: Sequence[NGram], other_ngrams: Container[NGram]) -> int:
    """Count the words of a text that are covered by an n-gram in `other_ngrams`."""
    starts = [start for start, ngram in enumerate(ngrams) if ngram in other_ngrams]
    steps = [min(next_start - start, _NGRAM_LENGTH) for start, next_start in pairwise(starts)]
    return sum(steps) + _NGRAM_LENGTH if starts else 0


def order_by_similarity(texts: Sequence[list[str]]) -> list[int]:
    """Return the indices of the tokenized `texts`, ordered so that similar texts are adjacent."""
    return _order_by_bisection(_vectorize_texts(texts), np.arange(len(texts))) if texts else []


def _vectorize_texts(texts: Sequence[list[str]]) -> np.ndarray:
    """Return a unit vector for each text, with terms weighted by inverse document frequency."""
    term_sets = [{*words, *map(" ".join, pairwise(words))} for words in texts]
    text_counts = Counter(chain.from_iterable(term_sets))
    # Terms beyond _VECTOR_SIZE share columns, which bounds memory at a small cost in accuracy.
    shared_terms = sorted(
        (term for term in text_counts if text_counts[term] > 1),
        key=lambda term: (-text_counts[term], term),
    )
    column_by_term = {term: rank % _VECTOR_SIZE for rank, term in enumerate(shared_terms)}
    weights = dict(
        zip(
            shared_terms,
            np.log1p([len(texts) / text_counts[term] for term in shared_terms]),
            strict=True,
        )
    )
    vectors = np.zeros((len(texts), _VECTOR_SIZE), dtype=np.float32)
    for vector, term_set in zip(vectors, term_sets, strict=True):
        indexed_terms = sorted(term_set & column_by_term.keys())
        vector[[column_by_term[term] for term in indexed_terms]] = [
            weights[term] for term in indexed_terms
        ]
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _order_by_bisection(vectors: np.ndarray, rows: np.ndarray) -> list[int]:
    """Order `rows`, splitting a large set at the widest gap along its principal component."""
    if len(rows) <= _MAX_BLOCK_SIZE:
        return [int(rows[i]) for i in _order_by_nearest_neighbour(vectors[rows])]
    centred = vectors[rows] - vectors[rows].mean(axis=0)
    projections = centred @ centred[0]
    for _ in range(5):  # Power iteration.
        projections = centred @ (projections @ centred) / max(np.linalg.norm(projections), 1e-9)
    order, quarter_size = np.argsort(projections, kind="stable"), len(rows) // 4
    split_index = (
        quarter_size + 1 + int(np.argmax(np.diff(projections[order])[quarter_size:-quarter_size]))
    )
    return _order_by_bisection(vectors, rows[order[:split_index]]) + _order_by_bisection(
        vectors, rows[order[split_index:]]
    )


def _order_by_nearest_neighbour(vectors: np.ndarray) -> list[int]:
    """Start at the most central vector, and repeatedly append the nearest unvisited one."""
    similarities = vectors @ vectors.T
    order = [int(np.argmax(similarities.sum(axis=1)))]
    while len(order) < len(vectors):
        similarities[:, order[-1]] = -1
        order.append(int(np.argmax(similarities[order[-1]])))
    return order
