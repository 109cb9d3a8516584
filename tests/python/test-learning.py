"""conifer.learn on the CPU. A single slice keeps the training short."""

import json
import subprocess
import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
from balls import error, need, raises
from tap_runner import run_tests

import conifer

SIDE, VIEWS = 96, 108
GEOMETRY = {"beam": "parallel", "pixel": 1, "size": (SIDE, SIDE, 1), "voxel": 1, "devices": "cpu"}
SETTINGS = GEOMETRY | {"values": "attenuation", "centre": (SIDE - 1) / 2, "strength": 1}


def discs():
    """A disc with lopsided holes: its voxels, and its exact line integrals with noise."""
    random = np.random.default_rng(3)
    holes = [(x, y, random.uniform(2, 4), -0.03) for x in range(-28, 12, 9) for y in range(-26, 30, 9)]
    k, angles = (np.arange(4 * SIDE) + 0.5) / 4 - SIDE / 2, np.pi * np.arange(VIEWS)[:, None] / VIEWS
    truth = scan = 0
    for x, y, radius, level in [(0, 0, 45, 0.03), *holes]:
        truth = truth + level * (np.hypot(k - x, -k[:, None] - y) < radius)
        miss = k - x * np.cos(angles) + y * np.sin(angles)
        scan = scan + 2 * level * np.sqrt(np.maximum(radius**2 - miss**2, 0))
    scan = scan.reshape(VIEWS, 1, SIDE, 4).mean(3)
    return truth.reshape(1, SIDE, 4, SIDE, 4).mean((2, 4)), scan + random.normal(0, 0.05, scan.shape)


TRUTH, SCAN = discs()


def test_training_lowers_the_true_error():
    learn = need("conifer.learn")
    # So weak a prior leaves noise to learn from. Untrained, the result is the first images, averaged.
    settings = SETTINGS | {"prior": "tv", "strength": 0.1}
    with patch.object(learn, "_is_better", lambda *_: True):
        untrained = error(learn.reconstruct(SCAN, **settings, steps=0), TRUTH)
    trained = learn.reconstruct(SCAN, **settings, steps=80)
    assert trained.chosen == trained.report["learn"]["chosen"] == "denoiser"
    assert trained.verdict.startswith("This is the denoiser's")
    assert error(trained, TRUTH) < 0.9 * untrained, (error(trained, TRUTH), untrained)


def test_a_denoiser_that_erases_or_fails_gives_way_to_mbir():
    learn, torch = need("conifer.learn"), need("torch")
    mbir = conifer.reconstruct(SCAN, **SETTINGS, method="mbir")
    for spoil in (lambda x: torch.nn.functional.avg_pool2d(x, 7, 1, 3), lambda x: x * np.nan):
        with patch.object(learn._network.Network, "denoise", lambda _, x, way=0, f=spoil: f(x[0].float())):
            volume = learn.reconstruct(SCAN, **SETTINGS, steps=0)
        assert volume.chosen == "mbir" and np.array_equal(volume, mbir)


def test_the_judging_views_are_in_no_first_image_and_no_target():
    learn = need("conifer.learn")
    marked = SCAN.copy()
    marked[4::9, :, 20:40] += np.random.default_rng(0).normal(0, 1, (VIEWS // 9, 1, 20))
    seen = []

    def train(folds, *_):
        seen.append([fold.arrays[0].numpy() / fold.arrays[0].float().mean().item() for fold in folds])
        assert not any(view % 9 == 4 for fold in folds for view in fold.views._chosen.tolist())
        raise StopIteration

    for scan in (SCAN, marked):
        with patch.object(learn, "train", train), raises(StopIteration):
            learn.reconstruct(scan, **SETTINGS, iterations=1, self_check="off")
    assert error(np.array(seen[1], float), np.array(seen[0], float)) < 2e-3


def test_what_the_views_plainly_show_is_put_back_and_nothing_else():
    views, torch = need("conifer.learn._views"), need("torch")
    projector = conifer.Projector(**GEOMETRY | {"size": (SIDE, SIDE, 12)}, detector=(SIDE, 12), views=VIEWS)
    sound = np.tile(TRUTH.astype("f4"), (12, 1, 1))
    crack = np.zeros_like(sound)
    crack[3:9, 42:54, 75] = 0.03
    noise = np.random.default_rng(1).normal(0, 0.02, projector.projection_shape).astype("f4")
    for depth, least, most in ((1, 0.4, 1.1), (0, -0.02, 0.02)):
        exact = views._sharpen(torch.from_numpy(sound - depth * crack), (1, 2))
        scan = projector.forward(exact) + torch.from_numpy(noise)
        change = (
            sound
            - views.Views(projector.geometry, scan, np.arange(VIEWS)).restore(torch.tensor(sound)).numpy()
        )
        assert least < np.vdot(change, crack) / np.vdot(crack, crack) < most
        assert abs(change[:, :, :65]).max() < 0.003


def test_command():
    need("torch")
    np.save("scan.npy", SCAN.astype("f4"))
    flags = [f"--{name}={','.join(map(str, np.ravel(value)))}" for name, value in SETTINGS.items()]

    def run(*words):
        command = [sys.executable, "-m", "conifer._learn_command", "scan.npy", *flags, *words]
        return subprocess.run(command, capture_output=True, text=True)

    done = run("-o", "volume.nrrd", "--prior", "none", "--volume-centre", "-0,0,0", "--steps", "1", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["chosen"] == "denoiser"
    assert (
        error(np.frombuffer(Path("volume.nrrd").read_bytes()[-4 * TRUTH.size :], "f4"), TRUTH.ravel()) < 0.2
    )
    assert not Path("volume.conifer").exists()
    Path("mine.tif").write_text("mine")
    refused = run("-o", "mine.tif", "--json")
    assert (refused.returncode, refused.stdout) == (2, "") and "mine.tif" in refused.stderr


def test_refusals():
    learn = need("conifer.learn")
    with raises(ValueError, "needs 27, not 18"):
        learn.reconstruct(SCAN[::6], **SETTINGS)
    with raises(ValueError, "follows mbir"):
        learn.reconstruct(SCAN, **SETTINGS, method="fdk")


warnings.simplefilter("ignore", conifer.ScanWarning)
run_tests(globals())
