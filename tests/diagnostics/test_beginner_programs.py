"""Typical beginners' programs get a true message in the notebook, from specs with only cases."""

import textwrap

import numpy as np
import pytest
from support.exercises import check_source, make_suite

LISTS = ([4, 9, 2], [8, 3, 6, 1], [15, 12, 5, 20, 11], [3, 3, 7, 7, 2], [-5, -1, -8], [6, 2, 6], [])
PRICES = [dict(zip(("pear", "fig", "lime", "date", "kiwi"), xs, strict=False)) for xs in LISTS]
WORDS = (["to", "be", "there"], ["a", "an", "ant", "ants"], ["owl", "ox"], ["it", "is", "so"], [])
SUITES = {
    "cheapest(prices)": make_suite(
        lambda prices: min(sorted(prices), key=prices.get, default=""),
        *({"prices": prices} for prices in (*PRICES, {"plum": 1, "fig": 1}, {"b": 0, "a": 0})),
    ),
    "all_distinct(xs)": make_suite(
        lambda xs: len(set(xs)) == len(xs), *({"xs": xs} for xs in LISTS)
    ),
    "differences(xs)": make_suite(lambda xs: np.diff(xs).tolist(), *({"xs": xs} for xs in LISTS)),
    "sort_items(xs)": make_suite(sorted, *({"xs": xs} for xs in LISTS)),
    "mean_above(xs, limit)": make_suite(
        lambda xs, limit: np.mean([x for x in xs if x >= limit] or 0),
        *({"xs": xs, "limit": limit} for xs in LISTS[:4] for limit in (2.5, sorted(xs)[1], 30)),
    ),
    "drop_short(words, n)": make_suite(
        lambda words, n: [word for word in words if len(word) >= n],
        *({"words": words, "n": n} for words in WORDS for n in (1, 3)),
    ),
    "top_names(scores, names)": make_suite(
        lambda scores, names: [name for _, name in sorted(zip(scores, names, strict=True))[:-3:-1]],
        *(
            {"scores": xs, "names": list(names)}
            for xs, names in zip(LISTS, ("abc", "defg", "hijkl"), strict=False)
        ),
    ),
}


@pytest.mark.parametrize(
    ("task", "body", "expected_text", "faulty_line"),
    [
        (
            "cheapest(prices)",
            "best = ''\nfor key in prices:\n    if not best or prices[key] < prices[best]:\n"
            "        best = key\nreturn best",
            "the tie is broken the wrong way",
            None,
        ),
        (
            "cheapest(prices)",
            "low = 99\nfor key in sorted(prices):\n    if prices[key] < low:\n"
            "        low, best = prices[key], key\nreturn best",
            "right except when `prices` is empty",
            "return best",
        ),
        (
            "cheapest(prices)",
            "best = sorted(prices)[0]\nfor key in sorted(prices):\n"
            "    if prices[key] < prices[best]:\n        best = key\nreturn best",
            "right except when `prices` is empty",
            "best = sorted(prices)[0]",
        ),
        (
            "all_distinct(xs)",
            "for x in xs:\n    if xs.count(x) > 1:\n        return False",
            "returns None here, although it returns a value in other calls",
            "for x in xs:",
        ),
        (
            "differences(xs)",
            "out = []\nfor i in range(len(xs)):\n    out.append(xs[i] - xs[i - 1])\nreturn out",
            "right except for 1 extra item at its start",
            "for i in range(len(xs)):",
        ),
        (
            "differences(xs)",
            "out, i = [], 0\nwhile xs[i + 1] is not None:\n    out.append(xs[i + 1] - xs[i])\n"
            "    i += 1\nreturn out",
            "An index is outside the sequence",
            "while xs[i + 1] is not None:",
        ),
        (
            "differences(xs)",
            "out, total = [], 0\nfor i in range(1, len(xs)):\n    total += xs[i] - xs[i - 1]\n"
            "    out.append(total)\nreturn out",
            "running totals of the expected items",
            "total += xs[i] - xs[i - 1]",
        ),
        ("sort_items(xs)", "return sorted({x for x in xs})", "repeats should be kept", None),
        (
            "sort_items(xs)",
            "out = []\nwhile xs:\n    out.append(max(xs))\n    xs.remove(out[-1])\nreturn out",
            "in reverse order",
            "out.append(max(xs))",
        ),
        (
            "mean_above(xs, limit)",
            "kept = [x for x in xs if x >= limit]\nif kept:\n    return sum(kept) / len(kept)",
            "right except when `limit` is greater than all of `xs`",
            "if kept:",
        ),
        (
            "mean_above(xs, limit)",
            "kept = [x for x in xs if x > limit]\nwhile kept:\n    return sum(kept) / len(kept)\n"
            "return 0",
            "right except when `limit` equals an item of `xs`",
            "kept = [x for x in xs if x > limit]",
        ),
        (
            "drop_short(words, n)",
            "for word in words:\n    if len(word) < n:\n        words.remove(word)\nreturn words",
            "1 item too many",
            "for word in words:",
        ),
        (
            "drop_short(words, n)",
            "if not words:\n    return []\nreturn words[:1] * (len(words[0]) >= n) + f(words, n)",
            "keeps calling itself",
            "return words[:1] * (len(words[0]) >= n) + f(words, n)",
        ),
        (
            "top_names(scores, names)",
            "scores.sort(reverse=True)\nreturn [names[0], names[1]]",
            "is just the start of `names`",
            None,
        ),
    ],
)
def test_message_and_line_are_true(task, body, expected_text, faulty_line):
    source = f"def f{task[task.index('(') :]}:\n{textwrap.indent(body, '    ')}"
    result = check_source(SUITES[task], source)
    assert expected_text in result.message
    assert not faulty_line or faulty_line in [text for _, text in result.lines]
    assert not any(word in result.message for word in ("print", "spelling", "shape"))
