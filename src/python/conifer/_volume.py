import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import Loan
from ._errors import Error
from ._job import Job, encode
from ._library import SAVE_ALONE, SAVE_OVERWRITE, library
from ._waiting import Progress, Waiter


class _Kept:
    """A ConiferVolume. Each array that views it keeps it alive."""

    def __init__(self, job: Job) -> None:
        self.handle = job.fetch("keep_volume")
        weakref.finalize(self, library.conifer_volume_free, self.handle).atexit = False


class Volume:
    """A reconstruction on the host, in 1/mm, indexed [page, row, column].

    `numpy.asarray`, `torch.from_dlpack` and the like share its memory.
    """

    array: NDArray[np.float32]
    voxel: float
    """The length of a voxel's edge, in mm."""
    centre: tuple[float, ...]
    """The point midway between the outer voxels: x, y and z in mm."""
    report: dict[str, Any]
    """As `conifer-cli reconstruct --report` writes it, with every setting as it was used."""

    def __init__(self, job: Job, report: dict[str, Any]) -> None:
        self._kept = _Kept(job)
        values = library.conifer_volume_get_values(self._kept.handle)
        self.array = np.asarray(Loan(values, job.shapes()[1], owner=self._kept))
        self.voxel = float(job.get("voxel"))
        self.centre = tuple(map(float, job.get("volume-centre").split(",")))
        self.report = report
        # A project is saved beside it only while that repeats it.
        self._checksum_at_first = self._checksum() if report and not job.reads_arrays else None

    def _checksum(self) -> int:
        lines = self.array.view(np.uint32).sum(2, dtype=np.uint32)
        return hash((lines.tobytes(), self.array[len(self.array) // 2].tobytes()))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype[np.float32]:
        return self.array.dtype

    @property
    def ndim(self) -> int:
        return self.array.ndim

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**{name: value for name, value in options.items() if value is not None})

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def __reduce__(self) -> Any:
        raise TypeError("a Volume cannot be pickled: save it, or pickle its array")

    def __repr__(self) -> str:
        return f"<conifer.Volume of {self.shape} voxels of {self.voxel:g} mm>"

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        output_type: str | None = None,
        grey_range: tuple[float, float] | None = None,
        progress: Progress = None,
    ) -> None:
        """Writes the format that the suffix names, as `conifer-cli reconstruct -o` does.

        `overwrite` allows replacing a file that Conifer did not write. An input is never replaced.
        """
        is_changed = self._checksum_at_first is None or self._checksum() != self._checksum_at_first
        job = Job({"output_type": output_type, "grey_range": grey_range})
        flags = SAVE_OVERWRITE * bool(overwrite) | SAVE_ALONE * is_changed
        Waiter(job, progress).wait(lambda: job.call("save_volume", self._kept.handle, encode(path), flags))

    def show(self) -> "subprocess.Popen[bytes]":
        """Opens a copy in Conifer's window, which must be on the PATH, and returns at once."""
        window = shutil.which("conifer")
        if window is None:
            raise Error("Conifer's window is not on the PATH. Install it, or save the volume and open that")
        folder = tempfile.mkdtemp(prefix="conifer-")
        try:
            self.save(Path(folder, "volume.nrrd"), output_type="float32")
        except BaseException:
            shutil.rmtree(folder)
            raise
        # The window may outlive this program, so a shell clears up after it.
        script = '"$0" "$1/volume.nrrd"; status=$?; rm -r "$1"; exit $status'
        return subprocess.Popen(["sh", "-c", script, window, folder], start_new_session=True)
