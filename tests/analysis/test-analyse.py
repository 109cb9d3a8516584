"""conifer-cli analyse, on analytic phantoms, and judged by SciPy, meshio, ADMesh and Poppler."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import meshio
import numpy as np
import tifffile
from scipy import ndimage
from tap_runner import make_locale, run_tests

CLI = str(Path(sys.argv[1]).resolve())
SAMPLE = Path(__file__).resolve().parents[1] / "samples" / "version-1.measurements"
VOXEL = 0.05
# In voxels: x, y, z and the radius.
BALL = (1.5, -1.2, 0.7, 34)
PORES = [
    (12.3, 9.1, 11.6, 7),
    (-13.4, 6.7, -9.2, 6.1),
    (5.2, -17.9, -3.4, 5),
    (-9.6, -9.3, 15.5, 4.2),
    (17.7, -2.5, -14.1, 3.5),
    (-3.1, 21.4, 2.8, 3),
    (-0.5, 0.5, -22.5, 3),
]


def cli(arguments, status=0, env=None):
    command = [CLI, *shlex.split(arguments)]
    done = subprocess.run(command, capture_output=True, check=False, env=os.environ | (env or {}))
    assert done.returncode == status, (arguments, done.returncode, done.stderr)
    return (done.stderr if status else done.stdout).decode()


def analyse(arguments):
    return json.loads(cli(f"analyse {arguments} --json"))


def tool(*command):
    if shutil.which(command[0]) is None:
        raise unittest.SkipTest(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return done.stdout.decode(errors="replace")


def save(name, values):
    metadata = {"spacing": VOXEL, "unit": "mm", "axes": "ZYX"}
    tifffile.imwrite(
        name, values.astype("float32"), imagej=True, resolution=(1 / VOXEL,) * 2, metadata=metadata
    )


def coordinates(shape):
    page, row, column = np.indices(shape) - (np.array(shape)[:, None, None, None] - 1) / 2
    return column, -row, -page


def draw_ball(shape=(74, 76, 78)):
    x, y, z = coordinates(shape)
    inside = [
        np.clip(r + 0.5 - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2), 0, 1)
        for a, b, c, r in [BALL, *PORES]
    ]
    return 0.4 * (inside[0] - sum(inside[1:]))


def scan_ball(size=80, views=120, distance=400.0):
    """Exact cone-beam line integrals, with the detector through the axis and four rays to a pixel."""
    u = (np.arange(2 * size) - size + 0.5) / 2
    rays = np.stack(np.broadcast_arrays(u[None, :], distance, -u[:, None]), axis=-1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    scan = np.zeros((views, 2 * size, 2 * size))
    for view, angle in enumerate(np.arange(views) * 2 * np.pi / views):
        for number, (x, y, z, radius) in enumerate([BALL, *PORES]):
            turned = (x + 1j * y) * np.exp(1j * angle)
            centre = np.array([turned.real, turned.imag + distance, z])
            chord = 2 * np.sqrt(np.maximum(radius**2 - centre @ centre + (rays @ centre) ** 2, 0))
            scan[view] += -chord if number else chord
    return 0.4 * VOXEL * scan.reshape(views, size, 2, size, 2).mean(axis=(2, 4))


def ball_volume(radius):
    return 4 / 3 * np.pi * (radius * VOXEL) ** 3


PORE_VOLUME = sum(ball_volume(pore[3]) for pore in PORES)
MATERIAL = ball_volume(BALL[3]) - PORE_VOLUME


def assert_pores(found, label):
    assert len(found["pores"]) == len(PORES), len(found["pores"])
    errors = []
    for *centre, radius in PORES:
        pore = min(found["pores"], key=lambda p, c=centre: np.linalg.norm(np.array(p["centre"]) / VOXEL - c))
        assert np.linalg.norm(np.array(pore["centre"]) / VOXEL - centre) < 0.15, pore
        assert pore["sphericity"] > 0.93 and np.isclose(pore["volume"], np.pi / 6 * pore["diameter"] ** 3), (
            pore
        )
        errors.append(abs(pore["diameter"] / VOXEL - 2 * radius))
    porosity = found["porosity"] / (PORE_VOLUME / ball_volume(BALL[3])) - 1
    material = found["material-volume"] / MATERIAL - 1
    print(f"# {label}: diameters {max(errors):.3f} voxel, porosity {porosity:+.2%}, material {material:+.2%}")
    assert max(errors) < 0.25 and abs(porosity) < 0.04 and abs(material) < 0.01


def test_fdk_of_a_ball_with_pores():
    clean = scan_ball()
    noisy = -np.log(np.random.default_rng(1).poisson(20000 * np.exp(-clean)) / 20000)
    geometry = "--values attenuation --source-axis 20 --source-detector 40 --pixel 0.1"
    for label, scan, flags in ("clean", clean, ""), ("noisy", noisy, ""), ("hann", noisy, "--filter hann"):
        tifffile.imwrite("scan.tif", scan.astype("float32"))
        cli(f"reconstruct scan.tif {geometry} {flags} -o ball.tif")
        assert_pores(analyse("ball.tif -o ball.ply"), label)
        mesh = meshio.read("ball.ply")
        volume, _ = enclosed(mesh.points, mesh.cells_dict["triangle"])
        print(f"# {label}: surface {volume / MATERIAL - 1:+.2%}")
        assert abs(volume / MATERIAL - 1) < 0.01


def test_labels_agree_with_scipy():
    random = np.random.default_rng(2)
    for shape, share in ((21, 30, 130), 0.07), ((9, 17, 64), 0.12), ((1, 20, 63), 0.3), ((30, 30, 30), 0.09):
        marked = random.random(shape) < share
        for count, values in ("pores", ~marked), ("grains", marked):
            save("noise.tif", values)
            found = analyse(
                f"noise.tif --count {count} --smallest 3 --threshold 0.5 -o labels.tif -o table.csv"
            )
            truth, _ = ndimage.label(marked, np.ones((3, 3, 3)))
            if count == "pores":
                inner = np.pad(np.ones(np.maximum(np.array(shape) - 2, 0), bool), 1)[: shape[0]]
                truth[np.isin(truth, truth[~inner])] = 0
            sizes = np.bincount(truth.ravel())
            assert found["too-small"] == np.sum((sizes[1:] > 0) & (sizes[1:] < 3))
            truth[sizes[truth] < 3] = 0
            labels = tifffile.imread("labels.tif").reshape(shape)
            assert np.array_equal(labels > 0, truth > 0)
            assert (
                len(set(zip(labels.ravel(), truth.ravel(), strict=True)))
                == len(np.unique(truth))
                == labels.max() + 1
            )
            voxels = list(np.bincount(labels.ravel())[1:])
            assert [piece["voxels"] for piece in found[count]] == voxels == sorted(voxels, reverse=True)
            rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
            assert np.allclose([float(row["volume-mm3"]) / VOXEL**3 for row in rows], voxels)


def test_noise_does_not_swell_pores():
    save("ball.tif", draw_ball() + np.random.default_rng(5).normal(0, 0.05, (74, 76, 78)))
    assert_pores(analyse("ball.tif"), "an eighth of the contrast as noise")


def test_parting_grains():
    x, y, z = coordinates((40, 44, 70))
    beads = [
        (-18, 0, 0, 10),
        (-1.5, 3, 2, 8),
        (10.5, -1, -1, 6),
        (-14, -11, 9, 5.5),
    ]  # each sunk into another
    depth = np.max([r - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2) for a, b, c, r in beads], axis=0)
    egg = ((x - 26) / 5) ** 2 + (y / 14) ** 2 + (z / 7) ** 2 < 1
    save("beads.tif", np.clip(depth + 0.5, 0, 1) + egg)
    assert len(analyse("beads.tif --count grains")["grains"]) == 2
    found = [grain["diameter"] / VOXEL for grain in analyse("beads.tif --count parted-grains")["grains"]]
    assert np.allclose(found, [20, 16, 2 * (5 * 14 * 7) ** (1 / 3), 12, 11], atol=0.25), found


def test_sphericity_of_a_needle():
    x, y, z = coordinates((50, 50, 50))
    along = (2 * x + y + 2 * z) / 3
    save("needle.tif", (along / 24) ** 2 + (x**2 + y**2 + z**2 - along**2) / 36 > 1)
    e = np.sqrt(1 - 1 / 16)
    truth = 4 * np.pi * (24 * 36) ** (2 / 3) / (2 * np.pi * 36 * (1 + 4 * np.arcsin(e) / e))
    assert abs(analyse("needle.tif")["pores"][0]["sphericity"] - truth) < 0.02


def test_threshold_of_awkward_samples():
    x, y, z = coordinates((60, 60, 60))
    noise = np.random.default_rng(3).normal(0, 0.02, x.shape)
    radius = np.sqrt(x**2 + y**2 + z**2)
    for name, values in {
        "metal in plastic": 0.2 * (radius < 25) + 2 * (radius < 15),
        "one pore, and no air around": 0.2 * (radius > 3),
        "a speck in air": 0.2 * (radius < 4),
    }.items():
        save("sample.tif", values + noise)
        assert abs(analyse("sample.tif")["threshold"] - 0.1) < 0.02, name
    for values in 0.01 + 0.19 * (radius < 20) + noise / 20, 0.2:  # bright air, and none, within the circle
        save("sample.tif", values * (np.hypot(x, y) < 30))
        assert abs(analyse("sample.tif")["threshold"] - 0.1) < 0.01
    save("sample.tif", 0 * x)
    assert "same value" in cli("analyse sample.tif", 2)


def enclosed(points, triangles):
    """Asserts that each edge is passed once each way, and returns the volume and its centre."""
    edges = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype("int64")
    forth, back = np.sort(edges @ [len(points), 1]), np.sort(edges @ [1, len(points)])
    assert np.array_equal(forth, back) and np.all(np.diff(forth) > 0)
    corners = points.astype(float)[triangles]
    volumes = np.linalg.det(corners) / 6
    return volumes.sum(), volumes @ corners.sum(axis=1) / 4 / volumes.sum()


def test_surfaces():
    save("ball.tif", draw_ball())
    moment = ball_volume(BALL[3]) * np.array(BALL[:3]) - sum(
        ball_volume(p[3]) * np.array(p[:3]) for p in PORES
    )
    # Every case of the cube, values on the threshold, no number, and material on the volume's faces.
    noise = np.random.default_rng(4).integers(0, 4, (12, 13, 70)).astype(float)
    noise[5, 5, 5:8] = np.nan, np.inf, -np.inf
    save("noise.tif", noise)
    for ending in "stl", "ply":
        cli(f"analyse ball.tif -o ball.{ending}")
        mesh = meshio.read(f"ball.{ending}")
        volume, centre = enclosed(mesh.points, mesh.cells_dict["triangle"])
        assert abs(volume / MATERIAL - 1) < 0.002 and np.allclose(
            centre / VOXEL, moment / MATERIAL, atol=0.01
        )
        cli(f"analyse noise.tif --threshold 2 -o noise.{ending}")
        mesh = meshio.read(f"noise.{ending}")
        assert enclosed(mesh.points, mesh.cells_dict["triangle"])[0] > 0
    verdict = tool("admesh", "--exact", "--normal-values", "ball.stl")
    for fault in "Total disconnected facets", "Degenerate facets", "Backwards edges":
        assert re.search(rf"{fault} *: +0\b", verdict), verdict
    assert (
        "no surface" in cli("analyse ball.tif --threshold 9 -o none.stl", 2) and not Path("none.stl").exists()
    )


def test_wall_thickness():
    x, y, z = coordinates((56, 60, 64))
    across, radius = (x + 2 * y + 2 * z) / 3, np.sqrt(x**2 + y**2 + z**2)
    for name, wall, thickness in (
        ("thin plate", abs(across - 15) < 1.7, 3.4),
        ("thick plate", abs(across) < 8, 16),
        ("level plate", abs(z - 0.5) < 2.5, 5),
        ("shell", abs(radius - 20) < 3, 6),
    ):
        values = wall.copy()
        values[28, 30, 32] = False  # a speck of noise is no pore
        save("wall.tif", values)
        found = analyse("wall.tif --thickness map.tif")
        walls = tifffile.imread("map.tif") / VOXEL
        assert np.array_equal(walls > 0, wall | (walls > 0) & (radius < 1))
        errors = walls[wall & (radius < 24)] - thickness
        print(f"# {name}: median {np.median(errors):+.2f}, worst {abs(errors).max():.2f} voxel")
        assert abs(np.median(errors)) <= 0.6 and abs(errors).max() < 1.2
        assert abs(found["median-wall"] / VOXEL - np.median(walls[walls > 0])) < 0.05


def test_stored_measurements_and_users_text():
    save("ball.tif", draw_ball())
    shutil.copy(SAMPLE, "ball.measurements")
    found = analyse("ball.tif --readings readings.csv")
    ball, pore, corner = found["measurements"]
    assert found["threshold"] == 0.21 and len(found["pores"]) == 5
    assert abs(ball["diameter"] / VOXEL - 68) < 0.1 and abs(pore["length"] / VOXEL - 14) < 0.1
    assert ball["name"] == '=HYPERLINK("x"), <b>Ø</b>' and np.isclose(corner["angle"], 90)
    table = Path("readings.csv").read_text()
    rows = list(csv.DictReader(table.splitlines()))
    assert {row["measurement"] for row in rows} == {"'" + ball["name"], "'-pore", "Corner"}
    assert np.isclose(float(rows[0]["value"]), ball["diameter"])
    assert len(analyse("ball.tif --threshold auto --smallest 8")["pores"]) == 7
    cli("analyse ball.tif --readings readings.csv", env=make_locale("de_DE"))
    assert Path("readings.csv").read_text() == table


def test_report():
    cli("simulate --detector 48,48 --views 60 --centre 25.2 -o scan")
    cli("reconstruct scan --centre auto --filter hann -o head.tif")
    save("ball.tif", draw_ball())
    shutil.copy(SAMPLE, "ball.measurements")
    if not list(Path(CLI).parents[1].glob("analysis/report/*.so")):
        raise unittest.SkipTest("the module for PDF was not built")
    for name, parts in {
        "ball": [
            '=HYPERLINK("x"), <b>Ø</b>',
            "Diameter 3.399",
            "Closed pores 5",
            "Porosity 2.1",
            "Median wall",
            "--threshold 0.21",
        ],
        "head": ["What Was Corrected", "25.", "(measured)", "conifer-cli reconstruct", "--filter hann"],
    }.items():
        cli(f"analyse {name}.tif --thickness walls.tif -o report.pdf")
        text = " ".join(tool("pdftotext", "-layout", "report.pdf", "-").split())
        assert all(part in text for part in parts), text
        assert tool("pdfimages", "-list", "report.pdf").count(" image ") >= 6
    with Path("report.pdf").open("ab") as report:
        report.write(b"% an annotation, as a viewer appends it\n" * 3)
    assert "--overwrite" in cli("analyse ball.tif -o report.pdf", 2)
    assert "cannot write PDF" in cli("analyse ball.tif -o new.pdf", 2, {"CONIFER_REPORT_MODULE": "absent.so"})


def test_nothing_is_lost():
    save("ball.tif", draw_ball())
    names = ["a.csv", "a.stl", "a.ply", "a.tif"]
    for _ in range(2):
        cli("analyse ball.tif " + " ".join(f"-o {name}" for name in names))
    Path("a.csv").write_text(Path("a.csv").read_text().replace("\n", ",my note\n"))
    for name in names[1:]:
        Path(name).write_text("theirs")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for flags, cause in [
        *((f"-o {name}", "--overwrite") for name in names),
        ("-o ./ball.tif --overwrite", "being analysed"),
        ("--thickness ball.tif --overwrite", "being analysed"),
        ("--thickness b.tif -o b.tif", "two different files"),
        ("-o b.obj", "must end in"),
        ("--threshold high", "threshold"),
        ("--smallest 0", "smallest"),
        ("--measurements absent", "absent"),
    ]:
        assert cause in cli(f"analyse ball.tif -o first.csv {flags}", 2), flags
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
    cli("analyse ball.tif -o a.csv --overwrite")
    assert "my note" not in Path("a.csv").read_text()


if __name__ == "__main__":
    run_tests(globals())
