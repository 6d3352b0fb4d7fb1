"""Most processors multiply 16-bit numbers several times more slowly than 32-bit ones."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_BLOCK_ROWS = 512  # So few rows of a weight matrix stay in the processor's cache once they are widened.
_FEW_TOKENS = 2  # Up to this many, reading the weights takes longer than multiplying, and widening does not pay.


class WidenedProducts(TorchFunctionMode):  # type: ignore[misc]
    """Multiplies in 32 bits while the weights and the attention cache stay in 16, and so in half of the memory."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is functional.linear and _is_narrow(args[0]) and args[0].numel() > _FEW_TOKENS * args[0].shape[-1]:
            return _linear(*args, **kwargs)
        if function is functional.scaled_dot_product_attention and args and _is_narrow(args[0]):
            wide = {name: _widened(value) for name, value in kwargs.items()}
            return function(*map(_widened, args), **wide).to(args[0].dtype)
        return function(*args, **kwargs)


def _is_narrow(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in (torch.bfloat16, torch.float16)


def _widened(value: Any) -> Any:
    return value.float() if _is_narrow(value) else value


def _linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    columns = inputs.reshape(-1, inputs.shape[-1]).float().T
    product = torch.empty(len(weight), columns.shape[1])
    widened = torch.empty(min(_BLOCK_ROWS, len(weight)), weight.shape[1])
    for block, rows in zip(weight.split(_BLOCK_ROWS), product.split(_BLOCK_ROWS), strict=True):
        torch.mm(widened[: len(block)].copy_(block), columns, out=rows)
    outputs = product.T if bias is None else product.T + bias
    return outputs.to(inputs.dtype, memory_format=torch.contiguous_format).reshape(*inputs.shape[:-1], -1)
