"""Helices, laminography and curved detectors, from their settings alone, against exact projections."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import tifffile
from orbits import Orbit, error, make_sample, voxelise
from tap_runner import run_tests

CLI = str(Path(sys.argv[1]).resolve())
SIZE, WHITE = (36, 36, 32), 50000
GRID = ["--size", ",".join(map(str, SIZE)), "--voxel", "1", "--volume-centre", "0,0,0"]
SAMPLE = make_sample(16, 14, grains=16)
CIRCLE = Orbit(columns=42, rows=42, views=60, step=6, distance=110, offset=1.7, tilt=0.8)
HELIX = replace(CIRCLE, rows=22, pitch=16, views=200)
WIDE = replace(CIRCLE, distance=55, rows=48, raised=2)


@cache
def truth():
    return voxelise(SAMPLE, SIZE)


def run(*arguments, status=0):
    done = subprocess.run([CLI, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def expose(orbit, photons=0):
    share = np.exp(-orbit.line_integrals(SAMPLE))
    if photons:
        share = np.random.default_rng(1).poisson(photons * share) / photons
    return np.float32(WHITE * share)


def reconstruct(scan, *flags):
    """Returns the volume, the settings as used, and the self-check's findings."""
    run("reconstruct", scan, *GRID, *flags, "-o", "volume.tif", "--report", "report.json")
    report = json.loads(Path("report.json").read_text())
    return (
        tifffile.imread("volume.tif"),
        report["settings"],
        {finding["setting"] for finding in report["findings"]},
    )


def store(orbit, photons=0):
    tifffile.imwrite("scan.tif", expose(orbit, photons), photometric="minisblack")
    return ["scan.tif", "--white-level", WHITE, *orbit.path()]


def as_given(orbit):
    return reconstruct(*store(orbit), *orbit.axis(), "--self-check", "off")[0]


def assert_as_good(orbit, plain_error, bound):
    ratio = error(as_given(orbit), truth()) / plain_error
    print(f"# {ratio:.2f} times the error: {orbit}")
    assert ratio < bound


def test_helix_is_as_good_as_a_circle():
    of_circle = error(as_given(CIRCLE), truth())
    assert of_circle < 0.1
    assert_as_good(HELIX, of_circle, 1.5)
    assert_as_good(replace(HELIX, pitch=-26, step=-6, views=130, raised=2), of_circle, 1.5)
    assert_as_good(replace(HELIX, columns=26, offset=-7.5, pitch=13, views=220), of_circle, 1.5)
    assert_as_good(replace(HELIX, distance=0), of_circle, 1.5)


def test_cylinder_is_as_good_as_a_plane():
    assert_as_good(replace(WIDE, is_curved=True), error(as_given(WIDE), truth()), 1.2)


def test_laminography_gives_all_but_the_missing_cone():
    of_circle = error(as_given(CIRCLE), truth())
    padded = np.pad(truth(), 32)
    z, y, x = np.meshgrid(*map(np.fft.fftfreq, padded.shape), indexing="ij", sparse=True)
    spectrum = np.fft.fftn(padded)
    for orbit in replace(CIRCLE, dip=35), replace(CIRCLE, dip=-35, distance=0):
        is_seen = np.hypot(x, y) >= np.abs(z) * np.tan(np.radians(abs(orbit.dip)))
        seen = np.fft.ifftn(spectrum * is_seen).real[32:-32, 32:-32, 32:-32]
        volume = as_given(orbit)
        print(f"# {error(volume, seen):.3f} from what is seen, {error(volume, truth()):.3f} from the truth")
        assert error(volume, seen) < 1.5 * of_circle


def test_axis_is_found_on_each():
    for orbit in HELIX, replace(CIRCLE, dip=30), replace(WIDE, is_curved=True):
        scan = store(orbit, photons=20000)
        _, used, _ = reconstruct(*scan, "--self-check", "off", "--centre", "auto", "--tilt", orbit.tilt)
        assert abs(used["centre"] - orbit.centre) < 0.1, (orbit, used["centre"])
        _, used, changed = reconstruct(*scan)
        assert "wrong-path" not in Path("report.json").read_text()
        assert abs(used["centre"] - orbit.centre) < 0.15, (orbit, used["centre"])
        assert changed <= {"centre", "tilt"}, (orbit, changed)


def test_wrong_direction_is_found_on_each():
    for orbit in HELIX, replace(CIRCLE, dip=30, distance=0):
        scan = store(replace(orbit, step=-orbit.step), photons=20000)[:3]
        assert reconstruct(*scan, *orbit.path(), "--direction", "auto")[1]["direction"] == "reversed"


def test_a_wrong_or_missing_path_is_refused():
    for orbit, told, cause in (
        (HELIX, replace(HELIX, pitch=-16), "helix-pitch: the scan fits far better"),
        (HELIX, replace(HELIX, pitch=0), "helix-pitch: the scan fits far better"),
        (HELIX, replace(HELIX, step=None), "angle-step: "),
        (replace(WIDE, dip=30), replace(WIDE, dip=-30), "laminography: the scan fits far better"),
        (replace(CIRCLE, dip=30), replace(CIRCLE, step=None), "laminography: the scan fits far better"),
    ):
        flags = told.path()
        if told.step is None:
            place = flags.index("--angle-step")
            del flags[place : place + 2]
        said = run("reconstruct", *store(orbit, photons=20000)[:3], *flags, "-o", "volume.tif", status=2)
        assert cause in said, said


def test_a_pitch_that_is_slightly_wrong_is_told():
    orbit = replace(HELIX, views=120)
    scan = store(orbit, photons=20000)[:3]
    used = reconstruct(*scan, *replace(orbit, pitch=17).path())[1]
    advice = {
        fault["setting"]: fault["value"] for fault in json.loads(Path("report.json").read_text())["diagnosis"]
    }
    assert used["helix-pitch"] == 17 and abs(float(advice["helix-pitch"]) - orbit.pitch) < 0.3, advice


def test_jitter_on_a_helix_is_not_sent_to_shifts_auto():
    orbit = replace(HELIX, rows=32, views=100, step=3, tilt=0)
    moves = 2 * ((np.arange(orbit.views) + 15) // 20 % 2)
    moved = [np.roll(view, move, 1) for view, move in zip(expose(orbit), moves, strict=True)]
    tifffile.imwrite("scan.tif", np.array(moved), photometric="minisblack")
    said = subprocess.run(
        [CLI, "info", "scan.tif", *orbit.path()], capture_output=True, text=True, check=True
    )
    assert "give each view's movement in shifts; otherwise" in " ".join((said.stdout + said.stderr).split())


def test_movement_is_sought_unasked_only_on_a_checked_circle():
    mbir = ["--method", "mbir", "--strength", 1, "--iterations", 1]
    scan = [*store(HELIX), *HELIX.axis()]
    assert "shifts" not in reconstruct(*scan, *mbir)[2]
    assert "on a helix" in run("reconstruct", *scan, "--shifts", "auto", "-o", "other.tif", status=2)
    scan = [*store(CIRCLE), *CIRCLE.axis(), *mbir]
    moves = np.random.default_rng(1).integers(-1, 2, CIRCLE.views)
    moved = [np.roll(view, move, 1) for view, move in zip(expose(CIRCLE), moves, strict=True)]
    tifffile.imwrite("scan.tif", np.array(moved), photometric="minisblack")
    assert "shifts" in reconstruct(*scan)[2]
    assert "shifts" not in reconstruct(*scan, "--self-check", "off")[2]


def test_a_sample_that_leaves_a_helix_loses_no_frames():
    """Rays without width see a ball's pole cross each row at a jump."""
    orbit = Orbit(columns=48, rows=20, views=180, step=6, distance=100, pitch=17.5)
    balls = [((0, 0, 0), 17.5, 0.008), ((7.5, 2.5, 5), 5, 0.024), ((-5, 7.5, -7.5), 3.75, 0.032)]
    sample = [(np.array(middle), np.full(3, radius), density) for middle, radius, density in balls]
    middles = [part.reshape(20, 2, 48, 2, 3).mean((1, 3)) for part in orbit.rays()]
    orbit.rays = lambda: [part.repeat(2, 0).repeat(2, 1).reshape(-1, 3) for part in middles]
    views = np.float32(np.exp(-orbit.line_integrals(sample)))
    for kept, is_missing in (views, False), (np.delete(views, [90, 91], 0), True):
        tifffile.imwrite("scan.tif", kept, photometric="minisblack")
        said = run("reconstruct", "scan.tif", *orbit.path(), *GRID, "-o", "volume.tif", "--overwrite")
        assert ("Frames seem to be missing" in said) == is_missing, said


def test_simulate_follows_the_settings():
    """The same phantom along each path, which these reconstruct as the tests above show that they should."""
    common = ["--detector", "40,40", "--pixel", 2, "--source-axis", 70, "--source-detector", 140, *GRID]
    volumes = []
    for path in (
        ["--views", 60],
        ["--views", 60, "--detector-shape", "cylinder"],
        ["--views", 120, "--angle-step", 6, "--helix-pitch", 20],
    ):
        run("simulate", *common, "--size", "30,30,30", *path, "-o", f"scan{len(volumes)}")
        volumes.append(reconstruct(f"scan{len(volumes)}", "--self-check", "off")[0])
    assert error(volumes[1], volumes[0]) < 0.1
    assert error(volumes[2], volumes[0]) < 0.2
    flat = reconstruct("scan2", "--self-check", "off", "--helix-pitch", 0)[0]
    assert error(flat, volumes[0]) > 0.5


def test_rtk_records_a_helix_and_a_cylinder():
    orbit = replace(HELIX, is_curved=True, distance=70, tilt=0)
    Path("scan").mkdir()
    text = "<RTKThreeDCircularGeometry version='3'>"
    for name, value in (
        ("SourceToIsocenterDistance", 70),
        ("SourceToDetectorDistance", 140),
        ("RadiusCylindricalDetector", 140),
        ("ProjectionOffsetX", -2 * orbit.offset),
    ):
        text += f"<{name}>{value}</{name}>"
    for index, view in enumerate(expose(orbit)):
        tifffile.imwrite(f"scan/view_{index:03d}.tif", view[::-1])
        rise = orbit.pitch * orbit.step * (index - (orbit.views - 1) / 2) / 360
        text += f"<Projection><GantryAngle>{-index * orbit.step % 360}</GantryAngle>"
        text += (
            f"<SourceOffsetY>{rise}</SourceOffsetY><ProjectionOffsetY>{rise}</ProjectionOffsetY></Projection>"
        )
    Path("scan/geometry.xml").write_text(text + "</RTKThreeDCircularGeometry>")
    volume, used, _ = reconstruct("scan", "--pixel", 2, "--white-level", WHITE)
    assert (used["helix-pitch"], used["detector-shape"]) == (orbit.pitch, "cylinder")
    assert error(volume, truth()) < 0.1
    Path("scan/geometry.xml").write_text(
        text.replace("140</Radius", "200</Radius") + "</RTKThreeDCircularGeometry>"
    )
    assert "another point than the source" in run("info", "scan", status=2)


def test_angle_lists_may_wrap_round():
    scan = [*store(HELIX), *HELIX.axis(), "--self-check", "off"]
    np.savetxt("angles.txt", np.arange(HELIX.views) * HELIX.step % 360)
    assert error(reconstruct(*scan, "--angles", "angles.txt")[0], reconstruct(*scan)[0]) < 1e-4


def test_bad_combinations_are_refused():
    run("simulate", "--detector", "16,16", "--views", 12, "-o", "scan")
    np.savetxt("vectors.txt", [[0, -90, 0, 0, 90, 0, 1, 0, 0, 0, 0, -1]] * 12)
    for flags, cause in (
        ("--detector-shape cylinder --beam parallel", "which a parallel beam lacks"),
        ("--detector-shape cylinder --pixel 100", "Check pixel and source-detector"),
        ("--helix-pitch 5 --vectors vectors.txt", "Give only one of the two"),
        ("--laminography 20 --vectors vectors.txt", "Give only one of the two"),
        ("--detector-shape cylinder --vectors vectors.txt", "Give only one of the two"),
        ("--laminography 90", "laminography"),
        ("--laminography 30 --helix-pitch 90", "choose an iterative method"),
    ):
        said = run("reconstruct", "scan", "--self-check", "off", *flags.split(), "-o", "volume.tif", status=2)
        assert cause in said, said


run_tests(globals())
