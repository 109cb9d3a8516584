"""Scanners' files, each written in its own format's conventions, give the sample's true places and values.

The projections are exact, and made here. Two unlike beads lie off every axis, so that no mirror can hide.
Usage: test-scanner-geometry.py CONIFER-CLI.
"""

import ctypes
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tap_runner
import tifffile
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

COLUMNS, ROWS, VIEWS, WHITE = 72, 56, 60, 50000
BEADS = [(np.array([5.0, -3.0, 2.5]), 3, 0.1), (np.array([-2.0, 5.0, -3.0]), 2.5, 0.05)]
VOXEL_MM, SHAPE = 0.5, (28, 40, 40)
DETECTOR = "entry/instrument/detector"


def turn(axis: int, angle_deg: float) -> Array:
    """Anticlockwise, seen from the axis's positive end."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    c, s = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    matrix = np.eye(3)
    matrix[[i, i, j, j], [i, j, i, j]] = c, -s, s, c
    return matrix


def expose(pixels_mm: Array, source_mm: Array, pose: Array, foot_mm: ArrayLike = 0) -> Array:
    """Counts behind the beads, which the pose turns and whose origin stands at the foot."""
    rays = pixels_mm - source_mm
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    total = np.zeros((ROWS, COLUMNS))
    for centre_mm, radius_mm, attenuation in BEADS:
        missed_mm = np.linalg.norm(np.cross(pose @ centre_mm + foot_mm - source_mm, rays), axis=-1)
        total += 2 * attenuation * np.sqrt(np.maximum(radius_mm**2 - missed_mm**2, 0))
    return np.asarray(np.round(WHITE * np.exp(-total)), "uint16")


def panel(middle_mm: ArrayLike, column_mm: float, row_mm: float) -> Array:
    """The places of pixels whose columns run along x and whose rows run along z."""
    rows, columns = np.mgrid[:ROWS, :COLUMNS]
    x, z = (columns - (COLUMNS - 1) / 2) * column_mm, (rows - (ROWS - 1) / 2) * row_mm
    return np.asarray(np.stack([x, 0 * x, z], -1) + middle_mm)


def run(arguments: str, status: int = 0, open_files: int = 256) -> str:
    command = ["prlimit", f"--nofile={open_files}", str(PROGRAM), *arguments.split()]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode()
    return (done.stderr if status else done.stdout).decode()


def reconstruct(arguments: str, status: int = 0, open_files: int = 256) -> str:
    volume = f"--size 40,40,28 --voxel {VOXEL_MM} --volume-centre 0,0,0"
    return run(f"reconstruct {arguments} {volume} --devices cpu -o out.tif", status, open_files)


def check_beads(arguments: str, axes: ArrayLike = 1) -> None:
    """To a quarter of a pixel and 4 %. The axes are signs, for a volume that should be mirrored."""
    reconstruct(arguments)
    volume = tifffile.imread("out.tif")
    places_mm = (np.moveaxis(np.indices(SHAPE), 0, -1) - (np.array(SHAPE) - 1) / 2)[..., ::-1]
    places_mm = places_mm * [VOXEL_MM, -VOXEL_MM, -VOXEL_MM] * np.asarray(axes)
    for centre_mm, radius_mm, attenuation in BEADS:
        distance_mm = np.linalg.norm(places_mm - centre_mm, axis=-1)
        core, near = (volume[distance_mm < radius_mm - 1].mean(), distance_mm < radius_mm + 1)
        assert abs(core / attenuation - 1) < 0.04, (arguments, core)
        found_mm = np.average(places_mm[near], 0, np.maximum(volume[near] - attenuation / 2, 0))
        assert np.abs(found_mm - centre_mm).max() < 0.1, (arguments, found_mm)


def old_project(scan: str) -> str:
    Path("old.conifer").write_text(f"[Conifer]\nversion=1\ninput={scan}\n")
    return "old.conifer"


def write_nikon(initial: float, offset: float, detector: float, roll: float = 0, lean: float = 0) -> None:
    """As the Core Imaging Library lays the scanner out, with the first pixel at the top right."""
    Path("a.xtekct").write_bytes(
        f"[XTekCT]\nName=pr\xfcfung\nSrcToObject=60\nSrcToDetector=120\nDetectorPixelsX={COLUMNS}\n"
        f"DetectorPixelsY={ROWS}\nDetectorPixelSizeX=0.8\nProjections={VIEWS}\nAngularStep=6\n"
        f"WhiteLevel={WHITE}\nInitialAngle={initial}\nObjectOffsetX={offset}\nDetectorOffsetX={detector}\n"
        f"ObjectRoll={roll}\nObjectTilt={lean}\n".encode("latin-1")
    )
    pixels_mm = panel([-detector, 60, 0], -0.8, -0.8)
    for view in range(VIEWS):
        pose = turn(0, -lean) @ turn(1, roll) @ turn(2, 180 - initial - 6 * view)
        image = expose(pixels_mm, np.array([0, -60, 0]), pose, [-offset, 0, 0])
        tifffile.imwrite(f"prüfung{view + 1:04}.tif", image)


def test_nikon() -> None:
    write_nikon(25, 0, 1.6)
    check_beads("a.xtekct")
    check_beads("a.xtekct --angle-step 6")
    write_nikon(0, 0, 0)
    check_beads("a.xtekct --flip none --direction given --angle-start 0", [1, -1, 1])
    check_beads(old_project("a.xtekct"), [1, -1, 1])
    check_beads("a.xtekct --recipe out.conifer")
    write_nikon(0, 0, 0, lean=3)
    check_beads(old_project("a.xtekct"), [1, -1, 1])
    assert "“reading”" in run("info old.conifer")


def test_nikon_finds_accented_names() -> None:
    """The file is in Latin-1, and another scan's images lie beside its own."""
    write_nikon(0, 0, 0)
    for view in range(VIEWS):
        Path(f"probe{view + 1:04}.tif").hardlink_to("prüfung0001.tif")
    check_beads("a.xtekct")


def test_nikon_axis_beside_the_central_ray() -> None:
    write_nikon(25, 20, 40)
    check_beads("a.xtekct")
    write_nikon(0, -8, -15, roll=2, lean=3)
    check_beads("a.xtekct")


def write_compound_file(path: str, folders: dict[str, dict[str, Array]]) -> None:
    gsf, pointer = ctypes.CDLL("libgsf-1.so.114"), ctypes.c_void_p

    def call(name: str, *arguments: object) -> ctypes.c_void_p:
        getattr(gsf, name).restype = pointer
        return pointer(getattr(gsf, name)(*arguments))

    root = call("gsf_outfile_msole_new", call("gsf_output_stdio_new", path.encode(), None))
    for folder_name, streams in folders.items():
        folder = call("gsf_outfile_new_child", root, folder_name.encode(), 1)
        for name, values in streams.items():
            stream = call("gsf_outfile_new_child", folder, name.encode(), 0)
            call("gsf_output_write", stream, ctypes.c_size_t(values.nbytes), values.tobytes())
            call("gsf_output_close", stream)
        call("gsf_output_close", folder)
    call("gsf_output_close", root)


def test_zeiss() -> None:
    """The first pixel is at the bottom left."""
    angles_deg = np.arange(VIEWS) * 6 - 180
    pixels_mm = panel([0, 60, 0], 0.8, 0.8)
    images = [expose(pixels_mm, np.array([0, -60, 0]), turn(2, float(angle))) for angle in angles_deg]
    counts = {"NoOfImages": VIEWS, "ImageWidth": COLUMNS, "ImageHeight": ROWS, "DataType": 5}
    numbers = {"PixelSize": 400, "StoRADistance": -60, "DtoRADistance": 60, "Angles": angles_deg}
    folders: dict[str, dict[str, Array]] = {
        "ImageInfo": {name: np.array(value, "<i4") for name, value in counts.items()}
        | {name: np.array(value, "<f4") for name, value in numbers.items()},
        "ImageData1": {f"Image{number}": image for number, image in enumerate(images, 1)},
        "ReferenceData": {"Image": np.full((ROWS, COLUMNS), WHITE, "<u2")},
    }
    write_compound_file("a.txrm", folders)
    check_beads("a.txrm")
    check_beads(old_project("a.txrm"), [1, 1, -1])
    check_beads("out.conifer", [1, 1, -1])
    check_beads("a.txrm --recipe old.conifer")


def write_nxtomo(
    flips: str = "", axis_px: float = 0, moved_mm: ArrayLike = 0, source_mm: float = 55000
) -> Array:
    """The fields of nxtomo 3.1, behind a tenfold microscope. The movement is along our axes."""
    angles_deg = np.array([0, 0, *np.arange(VIEWS) * 6, 270, 90])
    keys = np.array([2, 1, *[0] * VIEWS, -1, -1])
    feet_mm = np.pad(np.zeros((VIEWS, 3)) + np.asarray(moved_mm), ((2, 2), (0, 0)))
    pitch_mm = 0.4 * (source_mm + 60) / source_mm
    signs = [-1 if name in flips else 1 for name in ("ry", "rx")]
    pixels_mm = panel([-axis_px * pitch_mm * signs[0], 60, 0], pitch_mm * signs[0], -pitch_mm * signs[1])
    source = np.array([0, -source_mm, 0])
    frames = np.array(
        [expose(pixels_mm, source, turn(2, a), m) for a, m in zip(angles_deg, feet_mm, strict=True)]
    )
    frames[0], frames[1], frames[-2:] = 0, WHITE, 1
    with h5py.File("a.nx", "w") as file:

        def add(name: str, value: ArrayLike, units: str, **attributes: ArrayLike) -> None:
            file.create_dataset(f"entry/{name}", data=value).attrs.update(units=units, **attributes)

        file.create_group(DETECTOR).update(data=frames, image_key=np.maximum(keys, 0), image_key_control=keys)
        file["entry"].attrs.update(NeXus_Coordinate_System="McStas", version=2.1)
        add("sample/rotation_angle", angles_deg, "degree")
        add("instrument/source/distance", -source_mm / 1000, "m")
        add("instrument/detector/distance", 0.06, "m")
        for name, vector in (("x", [1, 0, 0]), ("y", [0, 1, 0])):
            add(f"instrument/detector/{name}_pixel_size", 4000, "µm")
            add(f"sample/{name}_pixel_size", 400, "µm")
            path, half_turn = (f"instrument/detector/transformations/r{name}", 180 * (f"r{name}" in flips))
            add(path, half_turn, "deg", transformation_type="rotation", vector=vector)
        for name, values in zip("xzy", (feet_mm * [-1, 1, 1]).T, strict=True):
            add(f"sample/{name}_translation", values + 7, "mm")
    return frames


def test_nxtomo_flips_pixel_and_alignment_views() -> None:
    for flips in ("", "rx", "ry", "rx ry"):
        write_nxtomo(flips)
        check_beads("a.nx")
    assert json.loads(run("info a.nx --json"))["views"] == VIEWS
    old = json.loads(run(f"info {old_project('a.nx')} --json"))
    assert (old["views"], old["settings"]["flip"], old["settings"]["pixel"]) == (VIEWS + 2, "none", 4)
    write_nxtomo("ry")
    with h5py.File("a.nx", "r+") as file:  # the axes before version 2
        file["entry"].attrs["version"] = 1.4
        del file["entry"].attrs["NeXus_Coordinate_System"]
        file[f"{DETECTOR}/transformations/ry"].attrs["vector"] = [0, 0, 1]
    check_beads("a.nx")


def test_nxtomo_axis_from_the_middle_or_the_edge() -> None:
    for position in (4.5, (COLUMNS - 1) / 2 + 4.5):
        write_nxtomo("ry", axis_px=4.5)
        with h5py.File("a.nx", "r+") as file:
            file[f"{DETECTOR}/x_rotation_axis_pixel_position"] = position
        check_beads("a.nx")
        with h5py.File("a.nx", "r+") as file:
            file[f"{DETECTOR}/data"][2:] = WHITE
        assert json.loads(run("info a.nx --json"))["settings"]["centre"] == (COLUMNS - 1) / 2 + 4.5


def test_nxtomo_translations() -> None:
    moved_mm = np.random.default_rng(1).uniform(-2, 2, (VIEWS, 3))
    for flips, source_mm in (("", 55000), ("rx ry", 55000), ("ry", 60)):
        write_nxtomo(flips, moved_mm=moved_mm - moved_mm.mean(0), source_mm=source_mm)
        check_beads("a.nx")


def make_virtual(frames: Array, parts: list[Any]) -> None:
    """Moves each part of a.nx's frames to a file of its own."""
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    for number, part in enumerate(parts):
        with h5py.File(f"part{number}.h5", "w") as file:
            layout[part] = h5py.VirtualSource(file.create_dataset("data", data=frames[part], chunks=True))
    with h5py.File("a.nx", "r+") as file:
        del file[f"{DETECTOR}/data"]
        file.create_virtual_dataset(f"{DETECTOR}/data", layout, fillvalue=WHITE)


def test_virtual_data_of_any_layout() -> None:
    frames = write_nxtomo()
    reconstruct("a.nx")
    expected = tifffile.imread("out.tif")
    interleaved = [np.s_[first::3] for first in range(3)]
    modules = [np.s_[:, :20], np.s_[:, 20:, :30], np.s_[:, 20:, 30:]]
    for parts in (interleaved, modules, list(range(len(frames)))):
        make_virtual(frames, parts)
        reconstruct("a.nx", open_files=32)
        assert np.array_equal(tifffile.imread("out.tif"), expected)


def test_virtual_data_that_grows() -> None:
    frames = write_nxtomo()
    endless, image = h5py.h5s.UNLIMITED, (ROWS, COLUMNS)

    def select(first: int, stride: int, block: int) -> h5py.h5s.SpaceID:
        space = h5py.h5s.create_simple((0, *image), (endless, *image))
        space.select_hyperslab((first, 0, 0), (endless, 1, 1), (stride, 1, 1), (block, *image))
        return space

    numbered = [(select(0, 32, 32), b"part%b.h5", b"data", h5py.h5s.create_simple((32, *image)))]
    in_turn = [(select(i, 2, 1), f"part{i}.h5".encode(), b"data", select(0, 1, 1)) for i in range(2)]
    for parts, mappings in (([np.s_[:32], np.s_[32:]], numbered), ([np.s_[::2], np.s_[1::2]], in_turn)):
        make_virtual(frames, parts)
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        for mapping in mappings:
            layout.set_virtual(*mapping)
        with h5py.File("a.nx", "r+") as file:
            del file[f"{DETECTOR}/data"]
            h5py.h5d.create(file[DETECTOR].id, b"data", h5py.h5t.NATIVE_UINT16, select(0, 1, 1), dcpl=layout)
        check_beads("a.nx")
    Path("part0.h5").unlink()
    assert "part0.h5" in reconstruct("a.nx", 2)


def test_virtual_data_that_lacks_a_part() -> None:
    frames = write_nxtomo()
    make_virtual(frames, [np.s_[:30], np.s_[34:]])
    assert "names no source" in reconstruct("a.nx", 2)
    make_virtual(frames, [np.s_[:30], np.s_[30:32], np.s_[32:]])
    with h5py.File("part1.h5", "w") as file:
        file["data"] = frames[30:31]
    assert "part1.h5: lacks /data, or some" in reconstruct("a.nx", 2)
    Path("part1.h5").unlink()
    assert "part1.h5" in reconstruct("a.nx", 2)
    check_beads("a.nx --skip-views 28,29")


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    tap_runner.run_tests(globals())
