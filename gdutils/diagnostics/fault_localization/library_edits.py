"""Edits of calls into pandas, scikit-learn and PyTorch: methods, options and column names.

A trial that calls such a library is slow, so the likeliest of these edits are in the first stage.
Each generator yields a fault category and the node that replaces the expression.
"""

import ast

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.scope import Scope, is_value
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    copy_node,
    fill_template,
    get_callee_name,
    list_confusable_names,
    replace_item,
)

_CONFUSABLE_METHODS = (
    *("head tail", "max idxmax", "min idxmin", "loc iloc"),
    *("count size sum nunique", "unique nunique", "mean median sum max min std", "isna notna"),
    *("isnull notnull", "sort_values sort_index", "ffill bfill", "first last", "agg transform"),
    *("cumsum cummax cumprod", "diff pct_change shift", "index values columns", "any all"),
    *("fit_transform transform", "predict predict_proba decision_function", "coef_ intercept_"),
    *("labels_ cluster_centers_", "explained_variance_ explained_variance_ratio_", "cat stack"),
    *("softmax log_softmax", "relu sigmoid tanh", "ReLU Sigmoid Tanh", "squeeze unsqueeze"),
    *("MSELoss L1Loss", "mse_loss l1_loss", "cross_entropy nll_loss", "CrossEntropyLoss NLLLoss"),
    *("BCELoss BCEWithLogitsLoss", "train eval", "grad data", "weight bias"),
    *("StandardScaler MinMaxScaler", "accuracy_score precision_score recall_score f1_score"),
    "mean_squared_error mean_absolute_error r2_score",
)
_OPTION_VALUES = (
    ("left", "right", "inner", "outer"),
    ("first", "last"),
    ("index", "columns"),
    ("any", "all"),
    ("mean", "sum", "count", "median", "max", "min"),
    ("macro", "micro", "weighted"),
    ("uniform", "distance"),
)
# By option: the methods that take it, and the values to try.
_MISSING_OPTIONS = {
    "axis": ("sum mean std max min idxmax idxmin any all apply drop dropna concat cumsum", (1,)),
    "ascending": ("sort_values sort_index rank value_counts", (False, True)),
    "normalize": ("value_counts crosstab", (True,)),
    "drop": ("reset_index", (True,)),
    "how": ("merge join", ("left", "outer", "inner")),
    "ignore_index": ("concat", (True,)),
    "as_index": ("groupby", (False,)),
    "keep": ("drop_duplicates duplicated", ("last", False)),
    "ddof": ("std var", (0, 1)),
    "dim": ("sum mean std argmax argmin cat stack norm", (0, 1)),
    "keepdim": ("sum mean std max norm", (True,)),
    "descending": ("sort argsort", (True,)),
    "largest": ("topk", (False,)),
    "reduction": ("MSELoss mse_loss cross_entropy CrossEntropyLoss", ("sum",)),
    "shuffle": ("train_test_split KFold", (False, True)),
    "fit_intercept": ("LinearRegression Ridge", (False,)),
}
_TENSOR_OPTIONS = {"dim", "keepdim", "descending", "largest"}
_TABLE_TYPES = {"frame", "series", "groups"}


def generate_common_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits of the method names, options and column names in library calls."""
    node = site.node
    if not scope.uses_libraries:
        return
    match node:
        case ast.Attribute(_, name):
            for other_name in list_confusable_names(name, _CONFUSABLE_METHODS):
                yield FaultCategory.FUNCTION, copy_node(node, attr=other_name)
            for label in scope.labels if name in scope.labels else ():
                if label != name:
                    yield FaultCategory.COLUMN, copy_node(node, attr=label)
        case ast.Name(name) if site.field == "func":
            for other_name in list_confusable_names(name, _CONFUSABLE_METHODS):
                if other_name in scope.global_names:
                    yield FaultCategory.FUNCTION, copy_node(node, id=other_name)
        case ast.Constant(str(text)):
            yield from _generate_string_edits(text, site, scope)
        case ast.Constant(0 | 1 as axis) if getattr(site.parent_node, "arg", "") in ("axis", "dim"):
            yield FaultCategory.KEYWORD_ARGUMENT, ast.Constant(1 - axis)
        case ast.Call():
            yield from _generate_option_edits(node, scope)
        case ast.UnaryOp(ast.Invert(), operand):
            yield FaultCategory.CONDITION, operand
        case ast.BoolOp(op, [left, right]) if scope.get_types(left) & {"series", "tensor"}:
            operator = ast.BitAnd() if isinstance(op, ast.And) else ast.BitOr()
            yield FaultCategory.OPERATOR, ast.BinOp(left, operator, right)
    if site.field == "slice" and is_value(site) and "series" in scope.get_types(node):
        yield FaultCategory.CONDITION, fill_template("~E", E=node)
    is_result = site.field == "value" and isinstance(site.parent_node, ast.Assign | ast.Return)
    if is_result and scope.get_types(node) & {"tensor", "series", "float"}:
        yield FaultCategory.MISSING_NEGATION, fill_template("-E", E=node)


def get_option_category(option: str | None) -> FaultCategory:
    """Return the category of a fault in the keyword argument named `option`."""
    is_direction = option in ("reverse", "ascending", "descending")
    return FaultCategory.SORT_ORDER if is_direction else FaultCategory.KEYWORD_ARGUMENT


def _generate_string_edits(text: str, site: NodeSite, scope: Scope) -> EditIterator:
    options = [value for group in _OPTION_VALUES if text in group for value in group]
    is_keyword = isinstance(site.parent_node, ast.keyword)
    category = FaultCategory.KEYWORD_ARGUMENT if is_keyword else FaultCategory.FUNCTION
    yield from ((category, ast.Constant(value)) for value in options if value != text)
    is_label = text in scope.labels or site.field == "slice"
    if is_label or any(text.lower().strip() == label.lower() for label in scope.labels):
        for label in scope.labels:
            if label != text:
                yield FaultCategory.COLUMN, ast.Constant(label)


def _generate_option_edits(call: ast.Call, scope: Scope) -> EditIterator:
    name, present_options = get_callee_name(call), {keyword.arg for keyword in call.keywords}
    operands = [getattr(call.func, "value", call.func), *call.args[:1]]
    types = scope.get_types(call).union(*map(scope.get_types, operands))
    for option, (methods, values) in _MISSING_OPTIONS.items():
        is_applicable = "tensor" in types if option in _TENSOR_OPTIONS else True
        if option == "axis":
            is_applicable = bool(types & _TABLE_TYPES)
        if is_applicable and name in methods.split() and option not in present_options:
            for value in values:
                keywords = [*call.keywords, ast.keyword(option, ast.Constant(value))]
                yield get_option_category(option), copy_node(call, keywords=keywords)
    for i in range(len(call.keywords)):
        edited = copy_node(call, keywords=replace_item(call.keywords, i))
        yield FaultCategory.KEYWORD_ARGUMENT, edited
