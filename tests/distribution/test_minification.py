"""Minified files behave as their originals do."""

import ast
import json

from autograder.authoring.packaging import read_shipped_cases, read_support_files
from autograder.distribution.minification import minify_file


def describe_behaviour(source):
    """Return the syntax tree without docstrings and annotations, and its statements' lines."""
    tree, line_numbers = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            line_numbers.append(node.lineno)
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant | ast.Tuple):
            node.value = None
    return ast.dump(tree), line_numbers


def test_minified_modules_keep_their_code_and_line_numbers():
    changed_names = set()
    for name, content in read_support_files().items():
        minified_content = minify_file(name, content)
        if minified_content != content:
            changed_names.add(name)
            assert describe_behaviour(minified_content) == describe_behaviour(content), name
    packages = {name.split("/")[1] for name in changed_names}
    assert "diagnostics" in packages
    assert not packages & {"interactive", "standins", "rules", "plots", "explorers", "data"}


def test_minified_case_files_keep_their_values():
    for name, content in read_shipped_cases("03_divergence").items():
        assert repr(json.loads(minify_file(name, content))) == repr(json.loads(content))
