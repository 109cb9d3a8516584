"""Geometry from and to the ASTRA Toolbox's dictionaries, which needs no ASTRA.

Its rows and slices run along +y and +z, and ours along -y and -z. Turning space half round x therefore lets
both use the same volume array, unmirrored. Its projections are [row, view, column]: swap the first two axes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import InputError
from ._projector import Projector
from ._settings import Settings

_TURN = np.array([1.0, -1.0, -1.0])
_COUNTS = ("GridColCount", "GridRowCount", "GridSliceCount")


def from_astra(proj_geom: Mapping[str, Any], vol_geom: Mapping[str, Any] | None = None) -> Settings:
    """Settings for a `Projector` or for `reconstruct`, from a `cone_vec` or `parallel3d_vec` geometry."""
    kind = proj_geom.get("type")
    if kind not in ("cone_vec", "parallel3d_vec"):
        raise InputError(
            f"the geometry is {kind}, and must be cone_vec or parallel3d_vec: see astra.geom_2vec"
        )
    settings = Settings(
        beam="cone" if kind == "cone_vec" else "parallel",
        detector=(proj_geom["DetectorColCount"], proj_geom["DetectorRowCount"]),
        vectors=np.asarray(proj_geom["Vectors"], float) * np.tile(_TURN, 4),
    )
    if vol_geom is None:
        return settings
    nx, ny, nz = size = [int(vol_geom[name]) for name in _COUNTS]
    window = vol_geom.get("option") or vol_geom.get("options") or {}
    low, high = (
        np.array([window.get(f"Window{end}{axis}", half * n) for axis, n in zip("XYZ", size, strict=True)])
        for end, half in (("Min", -0.5), ("Max", 0.5))
    )
    edges = (high - low) / size
    if not np.allclose(edges, edges[0], rtol=1e-6, atol=0):
        raise InputError(f"the voxels measure {edges.tolist()}, and must be cubes")
    x, y, z = ((low + high) / 2 * _TURN).tolist()
    settings.update({"size": (nx, ny, nz), "voxel": float(edges[0]), "volume_centre": (x, y, z)})
    return settings


def to_astra(projector: Projector) -> tuple[dict[str, Any], dict[str, Any]]:
    """The projection geometry and the volume geometry with which ASTRA computes the same."""
    ours = projector.geometry
    _, rows, columns = projector.projection_shape
    size = projector.volume_shape[::-1]
    centre, half = np.asarray(ours["volume_centre"]) * _TURN, np.multiply(size, np.asarray(ours["voxel"])) / 2
    proj_geom = {
        "type": "cone_vec" if ours["beam"] == "cone" else "parallel3d_vec",
        "DetectorRowCount": rows,
        "DetectorColCount": columns,
        "Vectors": np.asarray(ours["vectors"]) * np.tile(_TURN, 4),
    }
    window = {
        f"Window{end}{axis}": float(at)
        for end, corner in (("Min", centre - half), ("Max", centre + half))
        for axis, at in zip("XYZ", corner, strict=True)
    }
    return proj_geom, {**dict(zip(_COUNTS, size, strict=True)), "option": window}
