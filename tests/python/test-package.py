"""The package with NumPy and SciPy. Its cards are the simulated ones, whose memory is the host's."""

import contextlib
import copy
import gc
import io
import os
import pickle
import runpy
import signal
import threading
import time
import warnings
from pathlib import Path

import numpy as np
from balls import ALL, GRID, ORBIT, SCAN, error, line_integrals, need, raises, vectors, voxels
from tap_runner import run_tests

os.environ["CONIFER_CUDA_MODULE"] = os.environ["TEST_SIMULATED_CARDS"]
os.environ["TEST_VISIBLE_CARDS"] = "01"
os.environ["LANGUAGE"] = "en"

import conifer
from conifer._arrays import Loan

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRUTH, EXACT = voxels(), line_integrals()
SETTINGS = GRID | ORBIT | {"values": "attenuation", "devices": "cpu"}


class Foreign:
    """An array that speaks only DLPack, and says that it is on this card."""

    def __init__(self, array, card):
        self.loan = Loan(array.ctypes.data, array.shape, card, array)
        self.__dlpack__, self.__dlpack_device__ = self.loan.__dlpack__, self.loan.__dlpack_device__


def test_projector_gives_the_exact_line_integrals_and_its_transpose():
    for devices in ("cpu", "cuda:0,cuda:1"):
        projector = conifer.Projector(**ALL, devices=devices, precision="float")
        assert error(projector.forward(TRUTH), EXACT) < 0.03
        random = np.random.default_rng(1)
        x, y = random.random(TRUTH.shape, "f4"), random.random(EXACT.shape, "f4")
        out = np.full_like(x, np.nan)
        assert projector.adjoint(y, out=out) is out
        assert abs(np.vdot(projector(x), y.astype(float)) / np.vdot(x, out.astype(float)) - 1) < 1e-5


def test_arrays_on_a_card_are_used_in_place():
    projector, out = conifer.Projector(**ALL), np.zeros_like(EXACT)
    projector.forward(Foreign(TRUTH, 1), out=Foreign(out, 1))
    assert error(out, EXACT) < 0.03
    with raises(ValueError, "out is on the host.*cuda:1"):
        projector.forward(Foreign(TRUTH, 1), out=out)
    with raises(ValueError, "on cuda:1.*cpu"):
        conifer.Projector(**ALL, devices="cpu").forward(Foreign(TRUTH, 1), out=Foreign(out, 1))


def test_wrong_arrays_are_named():
    class Plain:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    projector = conifer.Projector(**ALL, devices="cpu")
    for wrap in (np.asarray, Plain):
        assert error(projector.forward(wrap(TRUTH)), EXACT) < 0.03
        with raises(ValueError, r"\(28, 24, 20\).*\(20, 24, 28\)"):
            projector.forward(wrap(TRUTH.T.copy()))
        with raises(TypeError, "float64"):
            projector.forward(wrap(TRUTH.astype(float)))
        for strided in (np.asfortranarray(TRUTH), TRUTH[::-1]):
            with raises(ValueError, "strides"):
                projector.forward(wrap(strided))
    with raises(TypeError, ">f4"):
        projector.forward(TRUTH.astype(">f4"))
    with raises(TypeError, "list"):
        projector.forward([1.0])
    with raises(ValueError, "out is read-only"):
        projector.forward(TRUTH, out=np.frombuffer(EXACT.tobytes(), "f4").reshape(EXACT.shape))


def test_wrong_settings_are_named():
    with raises(TypeError, "did you mean 'source_axis'"):
        conifer.Projector(**ALL, source_axes=3)
    with raises(conifer.InputError, "voxel: must be above 0"):
        conifer.Projector(**ALL | {"voxel": -1})
    with raises(ValueError, "source-axis"):
        conifer.Projector(**GRID, **SCAN)
    with raises(ValueError, r"\(40, 11\).*12"):
        conifer.Projector(**GRID, **SCAN, vectors=vectors()[:, 1:])
    with raises(ValueError, "prior: fdk"):
        conifer.reconstruct(EXACT, **SETTINGS, prior="tv")
    with raises(TypeError, "denoiser="):
        conifer.reconstruct(EXACT, **SETTINGS, prior=print)
    with raises(ValueError, "view, row, column"):
        conifer.reconstruct(EXACT[0], **SETTINGS)
    with raises(ValueError, r"\(26, 40, 36\).*\(views, 26, 36\)"):
        conifer.reconstruct(EXACT.swapaxes(0, 1), **SETTINGS, detector=SCAN["detector"])
    with raises(ValueError, "angles: the array lists 3 views"):
        conifer.reconstruct(EXACT, **SETTINGS, angles=[0, 1, 2])
    with raises(TypeError, "save"):
        conifer.reconstruct(EXACT, **SETTINGS, out="volume.tif")
    with raises(FileNotFoundError, "absent.tif"):
        conifer.reconstruct(Path("absent.tif"), **SETTINGS)


def test_tables_may_be_arrays():
    settings = ALL | {"devices": "cpu", "views": None}
    backwards = conifer.Projector(**settings, angles=np.arange(40)[::-1] * 9)
    assert error(backwards.forward(TRUTH), EXACT[::-1]) < 0.03
    for twin in (copy.deepcopy(backwards), pickle.loads(pickle.dumps(backwards))):
        assert np.array_equal(twin.forward(TRUTH), backwards.forward(TRUTH))
    assert np.allclose(conifer.Projector(**ALL).geometry["vectors"], vectors())
    assert conifer.Projector(**ALL | {"pixel": (1, 2)}).geometry["vectors"][0, 11] == -2


def test_astras_geometry_keeps_the_arrays_unmirrored():
    """In ASTRA, voxel [k, j, i] lies at (x, y, z) rising with i, j and k from the window's corner."""
    window = {"WindowMinX": -4, "WindowMaxX": 6, "WindowMinY": -3, "WindowMaxY": 5}
    window |= {"WindowMinZ": -1, "WindowMaxZ": 5}
    vol_geom = {"GridColCount": 20, "GridRowCount": 16, "GridSliceCount": 12, "option": window}
    proj_geom = {"type": "cone_vec", "DetectorRowCount": 26, "DetectorColCount": 36, "Vectors": vectors()}
    projector = conifer.Projector(**conifer.from_astra(proj_geom, vol_geom), devices="cpu")
    volume = np.zeros((12, 16, 20), "f4")
    volume[8, 3, 15] = 1
    point = np.array([-4, -3, -1]) + 0.5 * np.array([15.5, 3.5, 8.5])
    for image, (source, middle, across, down) in zip(
        projector(volume), vectors().reshape(-1, 4, 3), strict=True
    ):
        _, column, row = np.linalg.solve(np.transpose([source - point, across, down]), source - middle)
        found = [(image * index).sum() / image.sum() for index in np.indices(image.shape)]
        assert np.allclose(found, [row + 12.5, column + 17.5], atol=0.1)
    back, grid = conifer.to_astra(projector)
    assert grid == vol_geom and np.allclose(back["Vectors"], vectors()) and back["DetectorRowCount"] == 26
    with raises(ValueError, "cubes"):
        conifer.from_astra(proj_geom, vol_geom | {"GridColCount": 10})


def test_scipy_solves_with_it():
    linalg = need("scipy.sparse.linalg")
    operator = conifer.Projector(**ALL, devices="cpu").as_linear_operator()
    assert error(linalg.lsqr(operator, EXACT.ravel().astype(float), iter_lim=12)[0], TRUTH.ravel()) < 0.1


def test_volume_is_shared_and_outlives_everything():
    volume = conifer.reconstruct(EXACT, **SETTINGS)
    assert volume.voxel == 0.5 and volume.report["settings"]["method"] == "fdk"
    array, packed = np.asarray(volume), np.from_dlpack(volume)
    assert array.ctypes.data == packed.ctypes.data == volume.array.ctypes.data
    del volume, array
    gc.collect()
    conifer.reconstruct(2 * EXACT, **SETTINGS)
    assert error(packed, TRUTH) < 0.12
    out = np.empty_like(TRUTH)
    assert conifer.reconstruct(np.asfortranarray(EXACT, float), **SETTINGS, out=out) is out
    assert np.array_equal(out, packed)


def test_an_array_may_hold_sinograms():
    geometry = conifer.Projector(**ALL, devices="cpu").geometry | {"values": "attenuation", "devices": "cpu"}
    volume = conifer.reconstruct(EXACT.swapaxes(0, 1), **geometry, layout="sinograms")
    assert np.array_equal(volume, conifer.reconstruct(EXACT, **geometry))


def test_counts_with_flats_and_darks():
    flat = np.linspace(20000, 40000, EXACT[0].size).reshape(EXACT[0].shape)
    counts = (flat * np.exp(-EXACT) + 500).round().astype("u2")
    settings = GRID | ORBIT | {"flat": flat + 500, "dark": np.full((2, *flat.shape), 500), "devices": "cpu"}
    assert error(conifer.reconstruct(counts, **settings), TRUTH) < 0.12
    integrals, projector = conifer.load(counts, **settings, bin=2)
    assert error(integrals, EXACT.reshape(40, 13, 2, 18, 2).mean((2, 4))) < 0.02
    assert error(projector(TRUTH), integrals) < 0.05


def test_the_self_check_tells_its_findings_and_refuses():
    with contextlib.redirect_stderr(io.StringIO()) as told:
        volume = conifer.reconstruct(np.pad(EXACT, ((0, 0), (0, 0), (4, 0))), **SETTINGS)
    [finding] = [item for item in volume.report["findings"] if item["setting"] == "centre"]
    assert abs(float(finding["value"]) - 21.5) < 0.2 and error(volume, TRUTH) < 0.12
    assert f"Using centre={finding['value']}." in told.getvalue()
    with contextlib.redirect_stderr(io.StringIO()) as loaded:
        conifer.load(np.pad(EXACT, ((0, 0), (0, 0), (4, 0))), **SETTINGS)
    assert f"Using centre={finding['value']}." in loaded.getvalue()
    for call in conifer.reconstruct, conifer.load:
        with raises(conifer.InputError, "^values: the sample is bright"):
            call((20000 * EXACT).astype("u2"), **SETTINGS | {"values": None})


def test_saving_spares_other_files_and_tells_no_lies():
    tifffile = need("tifffile")
    tifffile.imwrite("scan.tif", EXACT, photometric="minisblack")
    volume = conifer.reconstruct("scan.tif", **SETTINGS)
    volume.save(Path("é.tif"))
    assert np.array_equal(tifffile.imread("é.tif"), volume)
    assert np.array_equal(conifer.reconstruct("é.conifer"), volume)
    Path("mine.tif").write_text("mine")
    with raises(OSError, "mine.tif"):
        volume.save("mine.tif")
    volume.array[3, 4, 5] += 1
    with raises(conifer.Error, "scan.tif"):
        volume.save("scan.tif", overwrite=True)
    volume.save("mine.tif", overwrite=True, output_type="uint8")
    assert tifffile.imread("mine.tif").dtype == "u1" and not Path("mine.conifer").exists()
    conifer.reconstruct(EXACT, **SETTINGS).save("array.tif")
    assert not Path("array.conifer").exists() and np.array_equal(tifffile.imread("scan.tif"), EXACT)


def test_show_hands_the_window_a_copy_and_clears_up():
    Path("conifer").write_text('#!/bin/sh\ncp "$1" seen.nrrd; echo "$1" > path\n')
    Path("conifer").chmod(0o755)
    volume, path = conifer.reconstruct(EXACT, **SETTINGS), os.environ["PATH"]
    try:
        os.environ["PATH"] = "/nowhere"
        with raises(conifer.Error, "PATH"):
            volume.show()
        os.environ["PATH"] = f"{Path.cwd()}:{path}"
        assert volume.show().wait() == 0
    finally:
        os.environ["PATH"] = path
    assert Path("seen.nrrd").read_bytes().endswith(volume.array.tobytes())
    assert not Path(Path("path").read_text().strip()).parent.exists()


def test_callback_sees_each_iteration_on_this_thread():
    seen = []

    def watch(iteration):
        assert threading.current_thread() is threading.main_thread()
        seen.append((iteration, iteration.volume()))
        return iteration.number == 3

    settings = SETTINGS | {"method": "cg", "start": "zero", "strength": 1}
    volume = conifer.reconstruct(EXACT, **settings, iterations=9, callback=watch)
    errors = [error(kept, TRUTH) for _, kept in seen]
    assert len(seen) == 3 and errors == sorted(errors, reverse=True) and np.array_equal(seen[2][1], volume)
    assert [item["number"] for item in volume.report["iterations"]] == [1, 2, 3]
    with raises(conifer.Error, "iteration 1"):
        seen[0][0].volume()
    with raises(ZeroDivisionError):
        conifer.reconstruct(EXACT, **settings, callback=lambda _: 1 / 0)
    with contextlib.redirect_stderr(io.StringIO()) as bar:
        conifer.reconstruct(EXACT, **settings, iterations=4, progress=True)
    assert "3 done [####" in bar.getvalue()


def test_control_c_ends_a_run_that_would_never_end():
    """Another thread sends it, which that can do only while the GIL is free."""

    def start_timer(iteration):
        if iteration.number == 1:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with raises(KeyboardInterrupt):
        conifer.reconstruct(EXACT, **SETTINGS, method="sirt", iterations=10**7, callback=start_timer)
    while threading.active_count() > 1:
        time.sleep(0.01)


def test_warnings_point_at_the_caller():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        conifer.Projector(**GRID, **SCAN, beam="parallel", pixel=1, volume_centre=(0, 0, 500))
    assert [(item.category, item.filename) for item in caught] == [(conifer.ScanWarning, __file__)]


def test_denoiser_is_the_prior():
    noisy = EXACT + np.random.default_rng(2).normal(0, 0.03, EXACT.shape)
    settings = SETTINGS | {"devices": "cuda:1", "iterations": 4, "strength": 1}
    plain = conifer.reconstruct(noisy, **settings, method="mbir", prior="none")
    told = conifer.reconstruct(noisy, **settings, denoiser=lambda volume, noise: TRUTH.astype(float))
    assert error(told, TRUTH) < 0.5 * error(plain, TRUTH)
    with raises(ValueError, "returned None"):
        conifer.reconstruct(noisy, **settings, denoiser=lambda volume, noise: None)
    with raises(ValueError, "not finite"):
        conifer.reconstruct(noisy, **settings, denoiser=lambda volume, noise: volume * np.nan)
    with raises(ValueError, "the module"):
        conifer.reconstruct(noisy, **settings, denoiser=print, denoiser_arrays="torch")
    with raises(ZeroDivisionError):
        conifer.reconstruct(noisy, **settings, denoiser=lambda volume, noise: 1 / 0)


def test_plug_and_play_example():
    need("scipy.ndimage")
    with contextlib.redirect_stdout(io.StringIO()):
        errors = runpy.run_path(str(EXAMPLES / "plug-and-play.py"))["main"]()
    assert errors["median filter"] < 0.6 * errors["no prior"], errors


warnings.simplefilter("ignore", conifer.ScanWarning)
run_tests(globals())
