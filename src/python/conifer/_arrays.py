"""Other libraries' arrays, in and out, with no copy. No library but NumPy is imported here."""

import ctypes
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._library import HOST

_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED = 1, 2, 3, 13
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DEFAULT_STREAM = 1  # to DLPack and to CUDA alike


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_open_capsule = ctypes.PYFUNCTYPE(POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Memory(NamedTuple):
    """Where an array's dense floats lie."""

    address: int
    card: int
    stream: int | None  # on which its library will next use it; None where that is not known
    owner: object


def place_name(card: int) -> str:
    return "the host" if card == HOST else f"cuda:{card}"


def _is_from(array: object, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(array, getattr(sys.modules[module], kind, ()))


def _check(name: str, dtype: str, found: tuple[int, ...], shape: tuple[int, ...], is_dense: bool) -> None:
    if dtype != "float32":
        raise TypeError(f"{name} holds {dtype}, and must hold float32")
    if found != shape:
        raise InputError(f"{name} has the shape {found}, and must have {shape}")
    if not is_dense:
        raise InputError(f"{name} is not contiguous in C order: its strides leave gaps or swap axes")


def _torch_memory(tensor: Any, name: str, shape: tuple[int, ...]) -> Memory:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InputError(f"{name} requires a gradient, which only conifer.torch gives; or detach it")
    if tensor.device.type not in ("cpu", "cuda") or tensor.layout != torch.strided:
        raise InputError(f"{name} is {tensor.layout} on {tensor.device}, and must be dense on cpu or cuda")
    _check(name, str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape), shape, tensor.is_contiguous())
    if not tensor.is_cuda:
        return Memory(tensor.data_ptr(), HOST, None, tensor)
    card = tensor.device.index
    return Memory(tensor.data_ptr(), card, torch.cuda.current_stream(card).cuda_stream, tensor)


def _dlpack_memory(array: Any, name: str, shape: tuple[int, ...]) -> Memory:
    device_type, device_id = map(int, array.__dlpack_device__())
    if device_type not in (_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED):
        raise InputError(f"{name} is on a device of DLPack type {device_type}: neither the host nor CUDA")
    card, stream = device_id if device_type in (_CUDA, _CUDA_MANAGED) else HOST, None
    if card != HOST and _is_from(array, "cupy", "ndarray"):
        with array.device:
            stream = sys.modules["cupy"].cuda.get_current_stream().ptr
            capsule = array.__dlpack__(stream=stream or _DEFAULT_STREAM)
    else:
        capsule = array.__dlpack__() if card == HOST else array.__dlpack__(stream=_DEFAULT_STREAM)
    tensor = _open_capsule(capsule, b"dltensor").contents
    found, is_dense, step = tuple(tensor.shape[: tensor.ndim]), True, 1
    for axis in reversed(range(tensor.ndim if tensor.strides else 0)):
        is_dense &= found[axis] == 1 or tensor.strides[axis] == step
        step *= found[axis]
    _check(name, f"{_KINDS.get(tensor.kind, 'kind ')}{tensor.bits}", found, shape, is_dense)
    return Memory(tensor.data + tensor.byte_offset, card, stream, capsule)


def memory_of(array: Any, name: str, shape: tuple[int, ...], writable: bool = False) -> Memory:
    if isinstance(array, np.ndarray):
        _check(name, str(array.dtype), array.shape, shape, array.flags.c_contiguous)
        if not array.flags.aligned or (writable and not array.flags.writeable):
            raise InputError(f"{name} is {'read-only' if array.flags.aligned else 'not aligned'}")
        return Memory(array.ctypes.data, HOST, None, array)
    if _is_from(array, "torch", "Tensor"):
        return _torch_memory(array, name, shape)
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"{name} is a {type(array).__name__}, and must be an array that speaks DLPack")
    return _dlpack_memory(array, name, shape)


def output_memory(out: Any, shape: tuple[int, ...]) -> Memory:
    if _is_from(out, "jax", "Array"):
        raise TypeError("out is a JAX array, which cannot be changed")
    return memory_of(out, "out", shape, writable=True)


def empty_like(array: Any, shape: tuple[int, ...]) -> Any:
    """From the same library and on the same device; else from NumPy."""
    if _is_from(array, "torch", "Tensor"):
        return array.new_empty(shape)
    if _is_from(array, "cupy", "ndarray"):
        with array.device:
            return sys.modules["cupy"].empty(shape, "float32")
    if not isinstance(array, np.ndarray) and hasattr(array, "__array_namespace__"):
        library = array.__array_namespace__()
        return library.empty(shape, dtype=library.float32, device=array.device)
    return np.empty(shape, np.float32)


def to_numpy(array: Any, name: str) -> NDArray[Any]:
    """Of any real type. From a card it is a copy."""
    if _is_from(array, "torch", "Tensor"):
        array = array.detach().cpu()
        if array.dtype == sys.modules["torch"].bfloat16:  # which NumPy lacks
            array = array.float()
    elif _is_from(array, "cupy", "ndarray"):
        array = array.get()
    elif hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        array = np.from_dlpack(array)
    found: NDArray[Any] = np.asarray(array)
    if found.dtype.kind not in "uif":
        raise TypeError(f"{name} holds {found.dtype}, and must be a path or hold real numbers")
    return found


class Loan:
    """The library's floats, for as long as `owner` lives or a callback lasts. Work on them is complete."""

    def __init__(self, address: int, shape: tuple[int, ...], card: int = HOST, owner: object = None) -> None:
        self.card, self.owner = card, owner
        self.__array_interface__ = {"version": 3, "typestr": "<f4", "shape": shape, "data": (address, False)}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self.card == HOST else (_CUDA, self.card)

    def __dlpack__(self, **_: object) -> Any:
        """NumPy makes the capsule without reading the memory, so that its deleter is in C."""
        capsule = np.asarray(self).__dlpack__()
        tensor = _open_capsule(capsule, b"dltensor").contents
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def copy(self, library: ModuleType) -> Any:
        """As an array of NumPy, PyTorch or CuPy: wherever this lies, if that library can have it there."""
        if library.__name__ == "torch":
            return library.from_dlpack(self).clone()
        if self.card == HOST:
            return library.array(np.asarray(self))
        return library.from_dlpack(self).copy()

    def fill(self, array: Any, library: ModuleType) -> None:
        view = self._view(library.__name__ == "torch")
        _assign(view, library.as_tensor(array) if library.__name__ == "torch" else array)

    def copy_to(self, array: Any) -> None:
        is_tensor = _is_from(array, "torch", "Tensor")
        if not is_tensor and not _is_from(array, "cupy", "ndarray"):
            raise TypeError(f"out is a {type(array).__name__}, and on a GPU must be from PyTorch or CuPy")
        _assign(array, self._view(is_tensor))

    def _view(self, as_tensor: bool) -> Any:
        if as_tensor:
            return sys.modules["torch"].from_dlpack(self)
        return np.asarray(self) if self.card == HOST else sys.modules["cupy"].from_dlpack(self)


def _assign(to: Any, values: Any) -> None:
    """Returns when the copy is complete."""
    if _is_from(to, "torch", "Tensor"):
        to.copy_(values.detach())
        for tensor in (to, values):
            if tensor.is_cuda:
                sys.modules["torch"].cuda.current_stream(tensor.device).synchronize()
    elif _is_from(to, "cupy", "ndarray"):
        with to.device:
            to[...] = sys.modules["cupy"].asarray(values)
            sys.modules["cupy"].cuda.get_current_stream().synchronize()
    else:
        to[...] = to_numpy(values, "the result")
