"""Value types of PyTorch, which is imported only to decode an argument.

A tensor is compared by its values, whatever its dtype and whether or not it requires a gradient.
"""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from gdutils.checking.values.model import MAX_ITEMS, TOO_LARGE, Converter, ValueType, tag_literal

GRADIENT_SUFFIX = ".grad"


@dataclass(frozen=True)
class ArgumentState:
    """A part of an argument that a function may update. It is read whenever it is serialized."""

    read: Callable[[], Any]


def expose_tensor_state(args: dict[str, Any]) -> dict[str, Any]:
    """Return `args` with a model replaced by its state, and with the gradients as `NAME.grad`."""
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "nn"):
        return args
    exposed_args = dict(args)
    for name, value in args.items():
        if isinstance(value, torch.nn.Module):
            exposed_args[name] = ArgumentState(partial(_read_model_state, value))
        if _collect_gradients(value, torch) is not None:
            exposed_args[name + GRADIENT_SUFFIX] = ArgumentState(
                partial(_collect_gradients, value, torch)
            )
    return exposed_args


def select_judged_names(updated_names: Collection[str], args: dict[str, Any]) -> list[str]:
    """Return those `updated_names` of `args` whose final state decides an in-place exercise.

    Gradients that a training step leaves behind are incidental, unless the case has set them.
    """
    names = [name for name in expose_tensor_state(args) if name in updated_names]
    value_names = [name for name in names if not name.endswith(GRADIENT_SUFFIX)]
    torch = sys.modules.get("torch")
    has_initial_gradient = names != value_names and any(
        _has_nonzero_item(_collect_gradients(value, torch)) for value in args.values()
    )
    return names if has_initial_gradient or not value_names else value_names


def _has_nonzero_item(gradients: Any) -> bool:
    if isinstance(gradients, dict | list):
        items = gradients.values() if isinstance(gradients, dict) else gradients
        return any(map(_has_nonzero_item, items))
    return gradients is not None and bool(gradients.any())


def _read_model_state(model: Any) -> dict[str, Any]:
    return dict(model.state_dict())  # The order of the OrderedDict is irrelevant.


def _collect_gradients(value: Any, torch: Any) -> Any:
    """Return `value` with each tensor replaced by its gradient, or None if none requires one."""
    if isinstance(value, torch.Tensor):
        if not (value.requires_grad and value.is_leaf):
            return None
        # `zero_grad` may set a gradient to None or to zero.
        return torch.zeros_like(value) if value.grad is None else value.grad
    if isinstance(value, torch.nn.Module):
        value = dict(value.named_parameters())
    if not isinstance(value, dict | list | tuple):
        return None
    items = value.values() if isinstance(value, dict) else value
    gradients = [_collect_gradients(item, torch) for item in items]
    if all(gradient is None for gradient in gradients):
        return None
    return dict(zip(value, gradients, strict=True)) if isinstance(value, dict) else gradients


def _simplify_tensor(tensor: Any) -> Any:
    if tensor.numel() > MAX_ITEMS:
        return TOO_LARGE
    # `tolist` also handles bfloat16, and a PyTorch that was built for another version of NumPy.
    return tensor.detach().cpu().to_dense().tolist()


def _encode_tensor(tensor: Any, encode_item: Converter) -> Any:
    if (
        tensor.is_complex()
        or tensor.is_quantized
        or tensor.layout != import_module("torch").strided
    ):
        raise ValueError("only a dense tensor of real numbers is data: pass others as Given(maker)")
    data = {
        "$tensor": "Parameter" if type(tensor).__name__ == "Parameter" else "tensor",
        "$array": tensor.tolist(),  # The diagnoses read the values and the shape under this key.
        "dtype": str(tensor.dtype).removeprefix("torch."),
        "size": " ".join(map(str, tensor.shape)),
        "requires_grad": tensor.requires_grad,
    }
    has_gradient = tensor.is_leaf and tensor.grad is not None
    return data | {"grad": encode_item(tensor.grad)} if has_gradient else data


def _decode_tensor(data: dict[str, Any], decode_item: Converter) -> Any:
    torch = import_module("torch")
    tensor = torch.tensor(data["$array"], dtype=getattr(torch, data["dtype"]))
    tensor = tensor.reshape(list(map(int, data["size"].split()))).clone()
    if data["$tensor"] == "Parameter":
        tensor = torch.nn.Parameter(tensor, requires_grad=False)
    tensor.requires_grad_(data["requires_grad"])
    if "grad" in data:
        tensor.grad = decode_item(data["grad"])
    return tensor


def _round_floats(values: Any) -> Any:
    """Drop the digits that widening to float64 has added, as in 0.10000000149."""
    if isinstance(values, list):
        return list(map(_round_floats, values))
    return float(f"{values:.7g}") if isinstance(values, float) else values


def _describe_tensor(data: dict[str, Any], format_item: Converter) -> str:
    values = data["$array"] if data["dtype"] == "float64" else _round_floats(data["$array"])
    parts = [format_item(values)]
    parts += ["requires_grad=True"] if data["requires_grad"] else []
    parts += [f"grad={format_item(data['grad'])}"] if "grad" in data else []
    return f"tensor({', '.join(parts)})"


def _get_class_name(value: Any, package: Any) -> str:
    """Return the name of the class of `value`. Raise ValueError unless `package` exports it."""
    name = type(value).__name__
    if getattr(package, name, None) is not type(value):
        raise ValueError(
            f"{name} is not a class of {package.__name__}: pass it as Given(maker, ...)"
        )
    return name


def _encode_model(model: Any, encode_item: Converter) -> Any:
    """Encode the attributes of `model`, since it does not record its constructor's arguments."""
    nn = import_module("torch").nn
    base_attributes = vars(nn.Module())
    attributes = {name: value for name, value in vars(model).items() if name not in base_attributes}
    attributes.pop("_flat_weight_refs", None)  # A recurrent layer rebuilds these weak references.
    members = {name: dict(getattr(model, name)) for name in ("_parameters", "_buffers", "_modules")}
    return {
        "$model": _get_class_name(model, nn),
        "text": _format_model(model),
        "state": encode_item(attributes | members | {"training": model.training}),
    }


def _format_model(model: Any) -> str:
    layers = ", ".join(map(_format_model, model.children()))
    return f"{type(model).__name__}({layers or model.extra_repr()})"


def _decode_model(data: dict[str, Any], decode_item: Converter) -> Any:
    nn = import_module("torch").nn
    model = object.__new__(getattr(nn, data["$model"]))
    nn.Module.__init__(model)
    model.__setstate__(decode_item(data["state"]))
    return model


def _encode_optimizer(optimizer: Any, encode_item: Converter) -> Any:
    if optimizer.state:
        raise ValueError("an optimizer that has taken steps is not data: pass a new one")
    return {
        "$optimizer": _get_class_name(optimizer, import_module("torch.optim")),
        "groups": encode_item(optimizer.param_groups),
    }


VALUE_TYPES = (
    ValueType("gdutils.ArgumentState", lambda state: state.read()),
    ValueType(
        "torch.Tensor",
        _simplify_tensor,
        "$tensor",
        _encode_tensor,
        _decode_tensor,
        _describe_tensor,
        is_shared=True,
    ),
    ValueType(
        "torch.Module", None, "$model", _encode_model, _decode_model, lambda data, _: data["text"]
    ),
    ValueType(
        "torch.Optimizer",
        None,
        "$optimizer",
        _encode_optimizer,
        lambda data, decode_item: getattr(import_module("torch.optim"), data["$optimizer"])(
            decode_item(data["groups"])
        ),
        lambda data, _: f"{data['$optimizer']}(lr={data['groups'][0]['lr']:g})",
    ),
    ValueType(
        "torch.dtype",
        lambda dtype: tag_literal("a dtype", str(dtype)),
        "$torch_dtype",
        lambda dtype, _: {"$torch_dtype": str(dtype).removeprefix("torch.")},
        lambda data, _: getattr(import_module("torch"), data["$torch_dtype"]),
        lambda data, _: f"torch.{data['$torch_dtype']}",
    ),
)
