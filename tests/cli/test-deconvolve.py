"""conifer-cli deconvolve, on arrays that SciPy has blurred.

With CONIFER_THOROUGH set, it also prints the manual's table.
"""

import os
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

import nibabel
import numpy as np
import tifffile
from scipy import ndimage
from tap_runner import run_tests

CLI = str(Path(sys.argv[1]).resolve())
QUICK = "--strength 1 --iterations 5"


def cli(arguments, status=0):
    command = [CLI, "deconvolve", *shlex.split(arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, (arguments, done.returncode, done.stderr)
    return done.stderr


def offsets(shape):
    return np.meshgrid(*[np.arange(n) - (n - 1) / 2 for n in shape], indexing="ij")


def grains(shape, count, most_radius=5):
    """Balls and boxes of many values, up to the faces and across them."""
    random = np.random.default_rng(1)
    truth = np.zeros(shape)
    for i in range(count):
        away = np.abs(
            [at - random.uniform(-n / 2, n / 2) for at, n in zip(offsets(shape), shape, strict=True)]
        )
        distance = np.linalg.norm(away, np.inf if i % 2 else 2, axis=0)
        truth[distance < random.uniform(1.5, most_radius)] = random.uniform(0.3, 1)
    return truth


def comet(shape):
    """A blur with a tail toward one corner."""
    at = offsets(shape)
    kernel = sum(
        weight * np.exp(-sum((a / (n / 7) - shift) ** 2 for a, n in zip(at, shape, strict=True)) / 2)
        for weight, shift in ((1, 0), (0.5, 1.3))
    )
    return kernel / kernel.sum()


def blur(truth, kernel, edges="reflect", noise=0.005):
    blurred = ndimage.convolve(truth, kernel, mode=edges)
    blurred += noise * np.random.default_rng(2).normal(size=truth.shape)
    np.save("blurred.npy", blurred.astype("float32"))
    np.save("kernel.npy", kernel)
    return blurred


def deconvolve(flags=""):
    cli(f"blurred.npy --kernel kernel.npy -o out.npy {flags}")
    return np.load("out.npy")


def error_left(truth, kernel, flags="", **blurring):
    blurred = blur(truth, kernel, **blurring)
    found = deconvolve(flags)
    assert found.shape == truth.shape
    share = np.linalg.norm(found - truth) / np.linalg.norm(blurred - truth)
    print(f"# {truth.shape}, kernel {kernel.shape}, {blurring} {flags}: {share:.2f} of the error is left")
    return share


def test_gain_on_a_volume_by_default():
    assert error_left(grains((14, 18, 22), 25), comet((3, 5, 7)), edges="constant") < 0.5


def test_gain_with_any_edges_and_any_level():
    truth = grains((36, 44), 30)
    for edges, level in (("wrap", 0), ("nearest", -0.5), ("mirror", 1000)):
        assert error_left(truth + level, comet((5, 7)), edges=edges) < 0.5


def test_gain_on_a_signal():
    assert error_left(grains((200,), 14, 12), comet((9,))) < 0.5


def test_files_of_text():
    kernel = comet((9,))
    blur(grains((200,), 14, 12), kernel)
    np.savetxt(
        "signal.csv",
        np.load("blurred.npy"),
        header="level",
        comments="",
        newline="\r\n",
    )
    Path("kernel.txt").write_text(";".join(map(repr, kernel.tolist())).replace(".", ",") + ";", "utf-8-sig")
    cli(f"signal.csv --kernel kernel.txt -o text.npy {QUICK}")
    assert np.array_equal(np.load("text.npy"), deconvolve(QUICK))


def test_gain_by_every_method():
    for flags in (
        "cg",
        "cg --prior huber",
        "gradient",
        "sirt",
        "os-sart",
        "mlem",
        "mbir --prior tv",
    ):
        assert error_left(grains((30, 34), 20), comet((5, 7)), f"--method {flags}") < 0.8


def test_gain_on_an_array_that_is_searched_in_part():
    truth = np.zeros((60, 66, 70))
    truth[10:40, 20:50, 25:60] = grains((30, 30, 35), 40)
    assert error_left(truth, comet((3, 5, 5)), "--prior tv --iterations 40 --memory 6M", noise=0.002) < 0.5


def test_files_of_kernels_are_used_as_they_are():
    kernel = comet((5, 7))
    blur(grains((20, 24), 10), kernel)
    expected = deconvolve(QUICK)
    np.save("kernel.npy", np.pad(4 * kernel, 20))
    assert "--normalise-kernel" in cli(f"blurred.npy --kernel kernel.npy -o out.npy {QUICK}")
    assert np.allclose(4 * np.load("out.npy"), expected, atol=1e-4)
    assert np.allclose(deconvolve(f"--normalise-kernel {QUICK}"), expected, atol=1e-4)


def test_files_with_axes_and_long_voxels():
    """A kernel that names no axes lies as the array is stored."""
    blurred = blur(grains((10, 12, 14), 10), comet((3, 5, 5))).astype("float32")
    expected = deconvolve(QUICK)
    nibabel.save(nibabel.Nifti1Image(blurred.T, np.diag([1, -1, -4, 1])), "long.nii")
    assert "not cubes" in cli(f"long.nii --kernel kernel.npy -o out.tif {QUICK}")
    assert np.array_equal(tifffile.imread("out.tif"), expected)
    nibabel.save(nibabel.Nifti1Image(blurred.T, np.eye(4)), "turned.nii")
    cli(f"turned.nii --kernel kernel.npy -o out.nii {QUICK} --prior quadratic")
    found = nibabel.as_closest_canonical(nibabel.load("out.nii"))
    assert np.allclose(found.affine, np.eye(4))
    assert np.allclose(found.get_fdata().T, deconvolve(f"{QUICK} --prior quadratic"), atol=1e-3)


def test_files_that_could_mislead():
    kernel = comet((5,))[:, None]
    blurred = blur(grains((12, 14), 6), kernel)
    np.savetxt("column.txt", kernel)
    cli(f"blurred.npy --kernel column.txt -o text.npy {QUICK}")
    assert np.array_equal(np.load("text.npy"), deconvolve(QUICK))
    tifffile.imwrite("planes.tif", comet((3, 3, 5)).astype("f4"), photometric="rgb", planarconfig="separate")
    assert "colour" in cli("blurred.npy --kernel planes.tif -o out.npy", 2)
    np.savetxt("headed.csv", np.vstack([np.arange(14), blurred]), delimiter=",")
    assert "labels" in cli("headed.csv --kernel kernel.npy -o out.npy", 2)
    Path("brackets.csv").write_text("(6.5),1,2\n3,4,5\n6,7,8\n")
    assert "line 1" in cli("blurred.npy --kernel brackets.csv -o out.npy", 2)
    np.save("high.npy", blurred + 1000)
    assert "round away" in cli("high.npy --kernel kernel.npy --precision half -o out.npy", 2)


def test_files_and_settings_that_are_refused():
    blurred = blur(grains((12, 14), 6) - 0.5, comet((3, 3)))
    for kernel, flags, cause in (
        (np.ones((2, 3)), "", "no middle element"),
        (np.ones((3, 3, 3)), "", "does not fit"),
        (np.ones((13, 3)), "", "does not fit"),
        ([1, -2, 1], "", "add up to 0"),
        ([1, np.nan, 1], "", "not a finite number"),
        ([-1, 3, -1], "--method sirt", "negative lobes"),
        ([1], "--method mlem", "negative values"),
        ([1], "--method fdk", "cannot deconvolve"),
        ([1], "--method cg --prior tv", "prior"),
        ([1], "--detector-blur 1", "setting for scans"),
        ([1], "--output-type uint8", "grey scale"),
    ):
        np.save("bad.npy", kernel)
        assert cause in cli(f"blurred.npy --kernel bad.npy -o out.npy {flags}", 2), cause
    assert "--kernel" in cli("blurred.npy -o out.npy", 2)
    Path("bad.txt").write_text("1 x 2 1")
    assert "line 1" in cli("blurred.npy --kernel bad.txt -o out.npy", 2)
    blurred[3, 5] = np.inf
    np.save("blurred.npy", blurred)
    assert "column 5, row 3" in cli("blurred.npy --kernel kernel.npy -o out.npy", 2)
    assert {path.name for path in Path().iterdir()} == {
        "blurred.npy",
        "kernel.npy",
        "bad.npy",
        "bad.txt",
    }


def test_files_of_others_are_spared():
    blur(grains((4, 12, 14), 6), comet((3, 3, 3)))
    np.save("out.npy", [1, 2])
    assert "--overwrite" in cli(f"blurred.npy --kernel kernel.npy -o out.npy {QUICK}", 2)
    assert np.load("out.npy").tolist() == [1, 2]
    assert np.array_equal(deconvolve(f"{QUICK} --overwrite"), deconvolve(QUICK))
    cli(f"blurred.npy --kernel kernel.npy -o slices/ {QUICK}")
    for source, output in (
        ("blurred.npy", "blurred.npy"),
        ("blurred.npy", "./kernel.npy"),
        ("slices", "slices/"),
        ("slices", "slices/slice_0001.tif"),
    ):
        assert "is an input" in cli(f"{source} --kernel kernel.npy -o {output} --overwrite", 2)


def test_gain_table():
    if not os.getenv("CONIFER_THOROUGH"):
        raise unittest.SkipTest("CONIFER_THOROUGH is not set")
    truth, kernel = grains((32, 36, 40), 120), comet((5, 7, 9))
    for edges in ("constant", "reflect", "wrap"):
        assert error_left(truth, kernel, edges=edges) < 0.5
    assert error_left(truth, kernel, noise=0.02) < 0.5
    for flags in ("--prior tv", "--method cg", "--method mlem"):
        assert error_left(truth, kernel, flags) < 0.8


run_tests(globals())
