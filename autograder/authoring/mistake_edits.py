"""Apply a mistake's edits to a solution, ignoring its spacing, indentation and comments."""

import io
import re
import tokenize
from collections.abc import Mapping

# An edit is a code fragment that may have unclosed brackets or strings, which `tokenize` rejects.
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | \"\"\"[\s\S]*?\"\"\" | '''[\s\S]*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \d[\w.]*(?:(?<=[eE])[-+]\d+)? | \w+ | (?:\*\*|//|<<|>>|[-+*/@%&|^<>=!:])=? | [^\s\\]""",
    re.VERBOSE,
)


class EditMismatchError(ValueError):
    """An edit's pattern does not match exactly once. The message follows the mistake's name."""


def apply_edits(source: str, edits: Mapping[str, str]) -> str:
    """Return `source` with each pattern in `edits` replaced, in order."""
    source = _normalize_indentation(source)
    for pattern, replacement in edits.items():
        start, end = _find_unique_span(source, pattern)
        # Whitespace around the pattern is replaced too, so that an edit can change indentation.
        leading_space, trailing_space = re.split(r"(?s)\S(?:.*\S)?", pattern)
        source = (
            source[:start].removesuffix(leading_space)
            + replacement
            + source[end:].removeprefix(trailing_space)
        )
    return source


def _tokenize_fragment(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token["comment"]]


def _normalize_tokens(tokens: list[re.Match[str]]) -> list[str]:
    return [token[0].replace("'", '"') for token in tokens]


def _find_unique_span(source: str, pattern: str) -> tuple[int, int]:
    tokens, pattern_texts = (
        _tokenize_fragment(source),
        _normalize_tokens(_tokenize_fragment(pattern)),
    )
    source_texts, token_count = _normalize_tokens(tokens), len(pattern_texts)
    spans = [
        (tokens[i].start(), tokens[i + token_count - 1].end())
        for i in range(len(tokens))
        if pattern_texts and source_texts[i : i + token_count] == pattern_texts
    ]
    if len(spans) > 1:  # Compare whitespace only to break a tie.
        indent = len(pattern) - len(pattern.lstrip())
        spans = [span for span in spans if source.startswith(pattern, span[0] - indent)] or spans
    if len(spans) != 1:
        raise EditMismatchError(
            f"replaces {pattern!r}, which occurs {len(spans)} times in the solution. Only whole "
            "names and symbols match, and each edit applies to the result of the previous one"
        )
    return spans[0]


def _normalize_indentation(source: str) -> str:
    """Return `source` with four spaces per level, as an edit's replacement assumes."""
    lines, depth, starts_statement = source.split("\n"), 0, True
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type in (tokenize.INDENT, tokenize.DEDENT):
            depth += 1 if token.type == tokenize.INDENT else -1
        elif token.type == tokenize.NEWLINE:
            starts_statement = True
        elif starts_statement and token.type not in (tokenize.NL, tokenize.COMMENT):
            if token.string:
                lines[token.start[0] - 1] = "    " * depth + lines[token.start[0] - 1].lstrip()
            starts_statement = False
    return "\n".join(lines)
