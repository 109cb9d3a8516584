"""The projector in PyTorch: any leading axes are a batch, and gradients of any order pass both ways."""

from typing import Any

import torch

from ._errors import InputError
from ._projector import Projector

__all__ = ["Backproject", "Project", "backproject", "project"]


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, projector: Projector, adjoint: bool) -> torch.Tensor:
        ctx.projector, ctx.adjoint = projector, adjoint
        shapes = projector.volume_shape, projector.projection_shape
        shape, out_shape = shapes[::-1] if adjoint else shapes
        apply = projector.adjoint if adjoint else projector.forward
        if values.shape[-3:] != shape:
            raise InputError(f"the tensor has the shape {tuple(values.shape)}, which must end in {shape}")
        if not values.is_floating_point():
            raise TypeError(f"the tensor holds {values.dtype}, and must hold floats")
        dense = values.detach().float().contiguous()
        result = dense.new_empty(values.shape[:-3] + out_shape)
        if dense.ndim == 3:
            apply(dense, result)
        else:
            for item, out in zip(dense.view(-1, *shape), result.view(-1, *out_shape), strict=True):
                apply(item, out)
        # Line integrals and their sums soon overflow a half.
        return result.double() if values.dtype == torch.float64 else result

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return _Linear.apply(gradients[0], ctx.projector, not ctx.adjoint), None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor) -> torch.Tensor:
        return _Linear.apply(tangents[0], ctx.projector, ctx.adjoint)


def _apply(projector: Projector, values: torch.Tensor, adjoint: bool) -> torch.Tensor:
    if not isinstance(projector, Projector) or not isinstance(values, torch.Tensor):
        found = f"{type(projector).__name__} and {type(values).__name__}"
        raise TypeError(f"the arguments are {found}, and must be Projector and Tensor")
    return _Linear.apply(values, projector, adjoint)


def project(projector: Projector, volumes: torch.Tensor) -> torch.Tensor:
    """[..., page, row, column] to [..., view, row, column], computed in float32."""
    return _apply(projector, volumes, False)


def backproject(projector: Projector, projections: torch.Tensor) -> torch.Tensor:
    """The transpose of `project`."""
    return _apply(projector, projections, True)


class Project(torch.nn.Module):
    """`project` as a layer. It works on the device of its input."""

    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self.projector = projector

    def forward(self, volumes: torch.Tensor) -> torch.Tensor:
        return project(self.projector, volumes)


class Backproject(torch.nn.Module):
    """`backproject` as a layer. It works on the device of its input."""

    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self.projector = projector

    def forward(self, projections: torch.Tensor) -> torch.Tensor:
        return backproject(self.projector, projections)
