import copy
import math
import threading
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._errors import InputError
from ._job import Job, Shape
from ._library import HOST
from ._settings import Settings
from ._waiting import Waiter

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

Array = TypeVar("Array")

# Voxels times views. Less takes a processor a moment, and is not worth a thread.
_SLOW_UPDATES = 2e8


class Projector:
    """The matrix H that takes a volume in 1/mm to line integrals, and its transpose.

    The settings give the scan (`detector`, `views` and the geometry) and the grid (`size`, `voxel`), exactly:
    nothing is measured or guessed. `angles`, `shifts` and `vectors` may be arrays.

    Arrays are contiguous float32, from NumPy, PyTorch, CuPy, JAX or whatever speaks DLPack. On a GPU they are
    not copied, and the work takes its turn on the current stream. Threads that share a projector take turns.
    """

    volume_shape: Shape
    """Pages, rows and columns."""
    projection_shape: Shape
    """Views, rows and columns."""

    def __init__(self, **settings: Unpack[Settings]) -> None:
        self._job, self._lock = Job(settings), threading.Lock()
        self._settings = copy.deepcopy(settings)
        self.projection_shape, self.volume_shape = self._job.shapes()
        self._job.warn()

    @property
    def geometry(self) -> Settings:
        """The scan as `vectors`, and the grid: settings for `reconstruct`, or for another projector."""
        with self._lock:
            return self._job.geometry()

    def forward(self, x: Array, out: Any = None) -> Array:
        """H x, in `out` or else in a new array of the kind and on the device of x."""
        result: Array = self._apply(
            "project_on", x, "the volume", self.volume_shape, out, self.projection_shape
        )
        return result

    def adjoint(self, y: Array, out: Any = None) -> Array:
        """The transpose of H applied to y, in `out` or else in a new array like y."""
        result: Array = self._apply(
            "backproject_on", y, "the projections", self.projection_shape, out, self.volume_shape
        )
        return result

    __call__ = forward

    def _apply(self, function: str, array: Any, name: str, shape: Shape, out: Any, out_shape: Shape) -> Any:
        source = _arrays.memory_of(array, name, shape)
        if out is None:
            out = _arrays.empty_like(array, out_shape)
            target = _arrays.memory_of(out, "the result", out_shape)
        else:
            target = _arrays.output_memory(out, out_shape)
        if target.card != source.card:
            here, there = _arrays.place_name(source.card), _arrays.place_name(target.card)
            raise InputError(f"out is on {there}, and must be with {name} on {here}")
        if source.card != HOST and source.stream is not None and source.stream != target.stream:
            raise InputError(f"out must be from the same library as {name}, so that they share a stream")
        stream = source.stream if source.stream is not None else target.stream

        def work() -> None:
            arrays = source.address, math.prod(shape), target.address, math.prod(out_shape)
            self._job.call(function, source.card, stream, *arrays)
            if source.card != HOST and source.stream is None:
                self._job.call("finish")

        with self._lock:
            if (
                source.card == HOST
                and math.prod(self.volume_shape) * self.projection_shape[0] > _SLOW_UPDATES
            ):
                Waiter(self._job, False).wait(work)
            else:
                work()
        return out

    def as_linear_operator(self) -> "LinearOperator":
        """For SciPy's solvers: on flat NumPy vectors of any real type, computed in float32."""
        from scipy.sparse.linalg import LinearOperator

        def dense(vector: NDArray[Any], shape: Shape) -> NDArray[np.float32]:
            return np.require(_arrays.to_numpy(vector, "the vector"), np.float32, ["C", "A"]).reshape(shape)

        return LinearOperator(
            (math.prod(self.projection_shape), math.prod(self.volume_shape)),
            matvec=lambda x: self.forward(dense(x, self.volume_shape)).ravel(),
            rmatvec=lambda y: self.adjoint(dense(y, self.projection_shape)).ravel(),
            dtype=np.float32,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"settings": self._settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Projector.__init__(self, **state["settings"])

    def __repr__(self) -> str:
        return f"<conifer.Projector from {self.volume_shape} to {self.projection_shape}>"
