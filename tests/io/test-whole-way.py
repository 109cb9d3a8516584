"""From files that NumPy wrote, through conifer-cli, to files that other programs read.

The sample is a ball with one bead off every axis, so that a mirror, a turn or a shifted centre moves it.
Usage: test-whole-way.py CONIFER-CLI.
"""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tap_runner
import tifffile
from numpy.typing import NDArray

Array = NDArray[Any]

COLUMNS, ROWS, VIEWS, CENTRE, CENTRE_ROW, WHITE = 75, 61, 72, 38.3, 28.6, 50000
BEAD_MM, BODY_PER_MM, BEAD_PER_MM = np.array([5.0, -3.0, 2.0]), 0.02, 0.1
BALLS = [(np.zeros(3), 11, BODY_PER_MM), (BEAD_MM, 3, BEAD_PER_MM - BODY_PER_MM)]
VOXEL_MM, SHAPE, VOLUME_CENTRE_MM = 0.5, (30, 44, 48), np.array([1, -0.5, 0.25])
SCANNER = f"--source-axis 100 --source-detector 200 --pixel 0.8 --white-level {WHITE}"
VOLUME = "--size 48,44,30 --voxel 0.5 --volume-centre 1,-0.5,0.25"
AXIS = f"--centre {CENTRE} --centre-row {CENTRE_ROW}"
TENTH_OF_A_PIXEL_MM = 0.04


def project(angle_deg: float) -> Array:
    """Exact line integrals, with the axes of docs/geometry.md."""
    c, s = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    rows, columns = np.mgrid[:ROWS, :COLUMNS]
    rays = np.stack([(columns - CENTRE) * 0.8, np.full(rows.shape, 200.0), (CENTRE_ROW - rows) * 0.8], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    total = np.zeros(rows.shape)
    for (x, y, z), radius, attenuation in BALLS:
        from_source = np.array([c * x - s * y, s * x + c * y + 100, z])
        missed_squared = from_source @ from_source - (rays @ from_source) ** 2
        total += 2 * attenuation * np.sqrt(np.maximum(radius**2 - missed_squared, 0))
    return total


@functools.cache
def counts() -> Array:
    integrals = np.stack([project(360 * view / VIEWS) for view in range(VIEWS)])
    return np.asarray(np.round(WHITE * np.exp(-integrals)), "uint16")


def write_series(folder: str, images: Array) -> None:
    Path(folder).mkdir()
    for number, image in enumerate(images, 1):
        tifffile.imwrite(f"{folder}/p{number}.tif", image)


def run(arguments: str, status: int = 0, **environment: str) -> str:
    """Returns the messages."""
    done = subprocess.run(
        [PROGRAM, *arguments.split()], capture_output=True, env=os.environ | environment, check=False
    )
    messages = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == status, messages
    return messages


def reconstruct(arguments: str) -> Array:
    run(f"reconstruct {SCANNER} {VOLUME} --devices cpu {arguments} -o out.tif")
    return np.asarray(tifffile.imread("out.tif"))


def find_bead(volume: Array) -> Array:
    """Its column, row and page."""
    weights = np.maximum(volume - 2 * BODY_PER_MM, 0)
    return np.array([np.average(index, weights=weights) for index in np.indices(volume.shape)[::-1]])


def bead_error_mm(volume: Array) -> float:
    from_centre = (find_bead(volume) - (np.array(SHAPE[::-1]) - 1) / 2) * [1, -1, -1] * VOXEL_MM
    return float(np.abs(VOLUME_CENTRE_MM + from_centre - BEAD_MM).max())


def check_sample(volume: Array) -> None:
    assert volume.shape == SHAPE and bead_error_mm(volume) < TENTH_OF_A_PIXEL_MM, bead_error_mm(volume)
    column, row, page = np.round(find_bead(volume)).astype(int)
    core = volume[page - 1 : page + 2, row - 1 : row + 2, column - 1 : column + 2]
    assert abs(core.mean() / BEAD_PER_MM - 1) < 0.02, core.mean()


def difference(volume: Array, reference: Array) -> float:
    return float(np.linalg.norm(volume - reference) / np.linalg.norm(reference))


def test_tiff_and_hdf5_show_the_bead_where_it_is() -> None:
    tifffile.imwrite("scan.tif", counts())
    for depth in ("float32", "uint16", "uint8"):
        for name in ("out.tif", "out/", "out.h5"):
            run(f"reconstruct scan.tif {SCANNER} {AXIS} {VOLUME} --output-type {depth} -o {name}")
        scales = set()
        for paths in ([Path("out.tif")], sorted(Path("out").iterdir())):
            for path in paths:
                with tifffile.TiffFile(path) as tiff:
                    metadata = tiff.imagej_metadata
                    assert tiff.pages[0].tags["XResolution"].value == (2, 1)
                assert (metadata["unit"], metadata["spacing"]) == ("mm", VOXEL_MM)
                scales.add((metadata.get("c0", 0), metadata.get("c1", 1)))
            ((offset, step),) = scales
            stored = np.squeeze([tifffile.imread(path) for path in paths])
            assert stored.dtype == depth
            check_sample(offset + step * stored)
        with h5py.File("out.h5") as file:
            stored, attributes = file["volume"][()], dict(file["volume"].attrs)
        assert stored.dtype == depth and attributes["voxel_mm"] == VOXEL_MM
        check_sample(attributes.get("add_offset", 0) + attributes.get("scale_factor", 1) * stored)


def read_nrrd(path: str) -> tuple[Array, dict[str, Any]]:
    """Debian has no pynrrd, but has Teem, the format's own library."""
    try:
        import nrrd
    except ImportError:
        return tap_runner.read_with_teem(path)
    volume, header = nrrd.read(path, index_order="C")
    return volume, header


def test_nrrd_shows_the_bead_where_it_is() -> None:
    tifffile.imwrite("scan.tif", counts())
    for depth in ("float32", "uint16", "uint8"):
        run(f"reconstruct scan.tif {SCANNER} {AXIS} {VOLUME} --output-type {depth} -o out.nrrd")
        volume, header = read_nrrd("out.nrrd")
        assert volume.dtype == depth
        if depth != "float32":
            black, white = header["old min"], header["old max"]
            volume = black + (white - black) / np.iinfo(depth).max * volume
        check_sample(volume)
        in_space = header["space origin"] + find_bead(volume) @ header["space directions"]
        assert np.abs(in_space - BEAD_MM).max() < TENTH_OF_A_PIXEL_MM


def test_every_flip_and_turn() -> None:
    tifffile.imwrite("scan.tif", counts())
    upright = reconstruct(f"scan.tif {AXIS}")
    check_sample(upright)
    places = np.indices((ROWS, COLUMNS))
    for flip, axes in (("none", ()), ("horizontal", (2,)), ("vertical", (1,)), ("both", (1, 2))):
        for turns in range(4):
            stored, (rows, columns) = (np.flip(np.rot90(a, turns, (1, 2)), axes) for a in (counts(), places))
            centre = CENTRE if columns[0, 0] == 0 else COLUMNS - 1 - CENTRE
            centre_row = CENTRE_ROW if rows[0, 0] == 0 else ROWS - 1 - CENTRE_ROW
            tifffile.imwrite("scan.tif", stored)
            flags = f"--flip {flip} --turn {90 * turns} --centre {centre} --centre-row {centre_row}"
            assert difference(reconstruct(f"scan.tif {flags}"), upright) < 1e-5, flags


def test_binning_and_cropping_keep_the_centre() -> None:
    """The same pixels, framed here, with the centre that arithmetic gives them."""
    tifffile.imwrite("scan.tif", counts())
    for size, left, top, width, height in ((1, 3, 2, 69, 57), (2, 0, 0, 75, 61), (3, 5, 1, 68, 59)):
        framed = reconstruct(f"scan.tif {AXIS} --bin {size} --crop {left},{top},{width},{height}")
        assert bead_error_mm(framed) < TENTH_OF_A_PIXEL_MM, bead_error_mm(framed)
        kept = counts()[:, top : top + height // size * size, left : left + width // size * size]
        binned = kept.reshape(VIEWS, height // size, size, width // size, size).mean((2, 4), "float32")
        tifffile.imwrite("binned.tif", binned)
        centre, row = ((at - (size - 1) / 2) / size for at in (CENTRE - left, CENTRE_ROW - top))
        flags = f"binned.tif --pixel {0.8 * size} --centre-row {row} --centre"
        off_by_a_tenth = difference(reconstruct(f"{flags} {centre + 0.1 / size}"), framed)
        assert difference(reconstruct(f"{flags} {centre}"), framed) < off_by_a_tenth / 10


def test_views_that_are_left_out_shift_no_angle() -> None:
    write_series("scan", counts())
    kept = [view for view in range(0, VIEWS, 2) if view not in (6, 20, 22)]
    tifffile.imwrite("kept.tif", counts()[kept])
    np.savetxt("angles.txt", np.array(kept) * 5)
    expected = reconstruct(f"kept.tif {AXIS} --angles angles.txt")
    check_sample(expected)
    flags = f"scan {AXIS} --view-stride 2"
    assert difference(reconstruct(f"{flags} --skip-views 6,20-22"), expected) < 1e-6

    Path("scan/p7.tif").unlink()
    Path("scan/p21.tif").write_bytes(Path("scan/p21.tif").read_bytes()[:4000])
    tifffile.imwrite("scan/p23.tif", counts()[22, 1:])
    for skipped, name in (("22", "p21.tif"), ("20", "p23.tif")):
        assert name in run(f"reconstruct {SCANNER} {flags} --skip-views {skipped} -o never.tif", 2)
    assert "p7.tif" in run(f"reconstruct {SCANNER} {VOLUME} {flags} --skip-views 20,22 -o out.tif")
    assert difference(tifffile.imread("out.tif"), expected) < 1e-6
    assert not Path("never.tif").exists()


def test_every_way_of_storing_gives_one_volume() -> None:
    write_series("series", counts())
    expected = reconstruct(f"series {AXIS}")
    check_sample(expected)
    tifffile.imwrite("series/preview.tif", counts()[0, ::4, ::4])
    Path("series/photo.jpg").write_bytes(b"\xff\xd8")
    Path("series/Thumbs.db").write_bytes(b"\xd0\xcf")
    write_series("sinograms", counts().swapaxes(0, 1))
    tifffile.imwrite("imagej.tif", counts(), imagej=True, truncate=True)
    tifffile.imwrite("colour.tif", np.repeat(counts()[..., None], 3, -1), photometric="rgb")
    Path("big-endian.raw").write_bytes(bytes(12) + counts().astype(">f4").tobytes())
    raw = f"big-endian.raw --raw-size {COLUMNS},{ROWS} --raw-type float32be --raw-header 12"
    for scan in ("series", "sinograms --layout sinograms", "imagej.tif", "colour.tif", raw):
        assert np.array_equal(reconstruct(f"{scan} {AXIS}"), expected), scan
    assert "preview.tif, photo.jpg\n" in run(f"reconstruct series {SCANNER} --bin 4 -o out.tif")


def test_flats_and_darks_are_found_and_named() -> None:
    gain = np.random.default_rng(2).uniform(0.8, 1.2, (ROWS, COLUMNS)).astype("float32")
    write_series("scan", counts() * gain + 900)
    tifffile.imwrite("scan/flat_1.tif", WHITE * gain + 900)
    tifffile.imwrite("scan/dark_1.tif", 0 * gain + 900)
    tifffile.imwrite("clean.tif", counts())
    found = reconstruct(f"scan {AXIS} --report report.json")
    assert difference(found, reconstruct(f"clean.tif {AXIS}")) < 1e-4
    report = json.loads(Path("report.json").read_text())
    assert (report["flats"], report["darks"]) == ("1 in flat_1.tif", "1 in dark_1.tif")


def test_more_than_16384_views() -> None:
    """Each view many times over is the same scan."""
    small = counts()[:, 20:40:2, ::3]
    flags = f"--pixel 2.4,1.6 --centre {CENTRE / 3} --size 12,12,4 --voxel 2"
    tifffile.imwrite("once.tif", small)
    tifffile.imwrite("often.tif", np.tile(small, (230, 1, 1)), imagej=True, truncate=True)
    np.savetxt("angles.txt", np.arange(230 * VIEWS) * 5)
    often = reconstruct(f"often.tif {flags} --angles angles.txt")
    assert difference(often, reconstruct(f"once.tif {flags}")) < 1e-3


def test_a_bad_scan_stops_no_other() -> None:
    for name in ("a", "b", "c"):
        write_series(name, counts())
    Path("b/p40.tif").write_bytes(b"")
    assert "p40.tif" in run(f"reconstruct a b c {SCANNER} {AXIS} {VOLUME} -o results", 2)
    assert sorted(path.name for path in Path("results").iterdir()) == [
        "a.conifer",
        "a.tif",
        "c.conifer",
        "c.tif",
    ]
    check_sample(tifffile.imread("results/c.tif"))
    run("reconstruct results/c.conifer -o again.tif")
    assert Path("again.tif").read_bytes() == Path("results/c.tif").read_bytes()


def printed(status: int, *arguments: str) -> str:
    """Its standard output, once all that it printed is seen to be UTF-8 without escape codes."""
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status and "\x1b" not in done.stdout + done.stderr, done.stderr
    return done.stdout


def test_odd_names_stay_text() -> None:
    flags = [*SCANNER.split(), "--pixel", "4", "--size", "8,8,4"]
    for name in ('-it\'s "a, b" 100%s <&>', "line\nbreak \\ \x1b[31m", os.fsdecode(b"caf\xe9")):
        write_series(name, counts()[::8, ::5, ::5])
        Path(name, f"{name}.png").touch()
        np.savetxt(f"{name}.txt", np.arange(9) * 40)
        given = [*flags, "--angles", f"{name}.txt"]
        printed(0, "reconstruct", *given, "--report", "report.json", "-o", f"{name}.tif", "--", name)
        printed(0, "reconstruct", f"./{name}.conifer", "-o", "again.tif")
        assert Path("again.tif").read_bytes() == Path(f"{name}.tif").read_bytes()
        printed(0, "info", *given, "--", name)
        printed(2, "info", *given, "--flat", f"{name}.absent", "--", name)
        shown = os.fsencode(name).decode(errors="replace")
        info = printed(0, "info", "--json", *given, "--", name)
        for text in (info, Path("report.json").read_text("utf-8")):
            report = json.loads(text)
            assert Path(report["input"]).name == shown and f"{shown}.png" in report["warnings"][0]


def test_opening_a_project_writes_nothing() -> None:
    tifffile.imwrite("scan.tif", counts()[::8, ::5, ::5])
    Path("a.conifer").write_text(
        "[Conifer]\nversion=1\ninput=scan.tif\n[Settings]\nbeam=parallel\nmethod=cg\n"
        "checkpoint=$(touch ran)\nscratch=.\n"
    )
    for path in (Path(), *Path().iterdir()):
        os.utime(path, (0, 0))
    run("info a.conifer")
    assert [path.stat().st_mtime for path in (Path(), *Path().iterdir())] == [0, 0, 0]


def test_decimal_comma_locales_change_no_file() -> None:
    tifffile.imwrite("scan.tif", counts()[::8])
    Path("angles.txt").write_text("".join(f"{40 * view}.25\n" for view in range(9)))
    flags = f"scan.tif {SCANNER} {AXIS} {VOLUME} --angles angles.txt --output-type uint16"
    results = []
    for environment in ({"LC_ALL": "C"}, *map(tap_runner.make_locale, ("de_DE", "fr_FR"))):
        for name in ("out.tif", "out.nrrd", "out.h5"):
            run(f"reconstruct {flags} --report report.json -o {name}", 0, **environment)
        for_people = run(f"info {flags}", 0, **environment)
        assert environment["LC_ALL"] == "C" or re.search(r"\d,\d\W[KMG]i", for_people), for_people
        assert json.loads(Path("report.json").read_text())["settings"]["centre"] == CENTRE
        results.append([path.read_bytes() for path in sorted(Path().glob("out.*"))])
    assert results[0] == results[1] == results[2]


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    tap_runner.run_tests(globals())
