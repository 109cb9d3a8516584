"""conifer-cli replaces its own results, and no file of another program's."""

import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import nibabel
import numpy as np
import tifffile
from tap_runner import run_tests

CLI = str(Path(sys.argv[1]).resolve())
RELEASED = Path(__file__).resolve().parent / "outputs-0.1.0"
COUNTS = np.arange(3 * 8 * 8, dtype="uint16").reshape(3, 8, 8)
SIMULATE = "simulate --detector 16,4 --views 12"
PROJECT = "project volume.tif --beam parallel --pixel 1 --detector 8,4 --views 2"
ENDLESS = "reconstruct scan --method sirt --iterations 1e7"  # so a refusal has come before the computing


def cli(arguments, status=0):
    done = subprocess.run([CLI, *shlex.split(arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, (arguments, done.returncode, done.stderr)
    return done.stderr


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_spared(arguments, name, cause="--overwrite"):
    before = everything()
    message = cli(arguments, 2)
    assert name in message and cause in message, message
    assert everything() == before


def write_series(folder, prefix):
    Path(folder).mkdir()
    for number, image in enumerate(COUNTS):
        tifffile.imwrite(f"{folder}/{prefix}_{number:04}.tif", image)


def test_measured_views_survive():
    cli(f"{SIMULATE} -o scan")
    cli("reconstruct scan -o volume.tif")
    for command in (SIMULATE, PROJECT):
        write_series("measured", "view")
        assert_spared(f"{command} -o measured", "view_000")
        cli(f"{command} -o measured --overwrite")
        assert tifffile.imread("measured/view_0000.tif").shape != COUNTS[0].shape
        cli(f"{command} -o measured")
        shutil.rmtree("measured")


def test_measured_scan_is_not_hidden():
    Path("measured").mkdir()
    for number in range(12):
        np.save(f"measured/p{number}.npy", COUNTS[0])
    assert_spared(f"{SIMULATE} -o measured", "p0.npy")


def test_files_of_other_programs_survive():
    cli(f"{SIMULATE} -o scan")
    cli("reconstruct scan -o ours.tif")
    cli("reconstruct scan -o added-to.h5")
    with h5py.File("added-to.h5", "a") as file:
        file["labels"] = COUNTS
    with h5py.File("raw.h5", "w") as file:
        file["exchange/data"] = COUNTS
    tifffile.imwrite("stack.tif", COUNTS, imagej=True)
    with tifffile.TiffFile("ours.tif") as ours:
        tifffile.imwrite(
            "filtered.tif", ours.asarray()[0], description=ours.pages[0].description, metadata=None
        )
    Path("other.nrrd").write_text("NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: raw\n\nx")
    write_series("slices", "slice")
    for name in ("added-to.h5", "raw.h5", "stack.tif", "filtered.tif", "other.nrrd", "slices"):
        assert_spared(f"{ENDLESS} -o {name}", name)
        assert_spared(f"backproject scan -o {name}", name)
    for flag in ("--report", "--checkpoint"):
        assert_spared(f"{ENDLESS} -o new.tif {flag} slices/slice_0001.tif", "slice_0001.tif")
    outputs = "-o stack.tif --report raw.h5 --checkpoint other.nrrd"
    cli(f"reconstruct scan --method cg --iterations 1 --overwrite {outputs}")
    assert np.shape(tifffile.imread("stack.tif")) == np.shape(tifffile.imread("ours.tif"))


def test_parts_of_other_programs_volumes_survive():
    cli(f"{SIMULATE} -o scan")
    cli("reconstruct scan -o ours.nii")
    ours = nibabel.load("ours.nii")
    for name in ("a.nii", "b.nii.gz"):
        nibabel.Nifti1Image(ours.get_fdata() > 0, None, ours.header).to_filename(name)
        assert_spared(f"{ENDLESS} -o {name}", name)
    parts = {"c.mha": "c.mha", "d.mhd": "d.raw", "e.vgi": "e.vol"}
    parts |= {f"{i}.zarr": f"{i}.zarr/{entry}" for i, entry in enumerate(("0/0", ".zattrs", "zarr.json"))}
    for name, part in parts.items():
        Path(part).parent.mkdir(parents=True, exist_ok=True)
        Path(part).write_text("measured")
        assert_spared(f"{ENDLESS} -o {name}", Path(name).stem)
    COUNTS.tofile("d.raw")
    raw = "d.raw --raw-size 8,8 --raw-type uint16 --beam parallel"
    assert_spared(f"reconstruct {raw} --overwrite -o d.mhd", "d.raw", "input")


def test_each_format_keeps_one_project():
    cli(f"{SIMULATE} -o scan")
    names = ("v.nii.gz", "v.ome.zarr", "v.mhd", "v.vgi", "w.zarr/", "x.mha", "y.nii")
    for name in names * 2:
        cli(f"reconstruct scan -o {name}")
    projects = sorted(path.stem for path in Path().glob("*.conifer"))
    assert projects == ["v", "v.mhd", "v.ome.zarr", "v.vgi", "w", "x", "y"]


def test_inputs_survive_overwrite():
    cli(f"{SIMULATE} -o scan")
    tifffile.imwrite("scan/flat.tif", np.full((4, 16), 50000, "uint16"))
    for flag in ("-o", "-o new.tif --report", "-o new.tif --checkpoint"):
        assert_spared(f"{ENDLESS} --overwrite {flag} scan/flat.tif", "flat.tif", "input")
    assert_spared(f"{ENDLESS} --flat none -o scan/flat.tif", "flat.tif")


def test_projects_survive():
    cli(f"{SIMULATE} -o scan")
    cli(f"{SIMULATE} -o other")
    cli("reconstruct other -o first.tif")
    typed = "[Conifer]\nversion=1\ninput=other\n\n[Settings]\nsource-axis=205\n"
    edited = Path("first.conifer").read_text().replace("[Settings]", "[Settings]\nfilter=hann")
    for name, text in (
        ("alone", Path("first.conifer").read_text()),
        ("typed", typed),
        ("first", typed),
        ("first", edited),
    ):
        Path(f"{name}.conifer").write_text(text)
        assert_spared(f"{ENDLESS} -o {name}.tif", f"{name}.conifer")
    Path("typed").mkdir()
    Path("typed/scan.conifer").write_text(typed)
    assert_spared(f"{SIMULATE} -o typed", "scan.conifer")


def test_own_results_and_empty_files_are_replaced():
    cli(f"{SIMULATE} -o scan")
    for name in ("v.tif", "state", "report.json"):
        Path(name).touch()
    for name in ("v.tif", "v.tif", "w.h5", "w.h5", "x.nrrd", "x.nrrd", "y/", "y/"):
        cli(f"reconstruct scan --method cg --iterations 1 -o {name} --report report.json --checkpoint state")
    Path("v.tif").unlink()
    cli("reconstruct scan -o v.tif")
    cli("backproject scan -o v.tif")
    assert not Path("v.conifer").exists(), "the project is of another volume"


def test_results_of_the_first_release_are_replaced():
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    cli(f"{PROJECT.replace('volume', 'stack')} -o views.h5")
    cli(f"{SIMULATE} -o scan")
    for name in ("stack.tif", "volume.nrrd", "data.h5", "slices"):
        cli(f"reconstruct scan -o {name} --report report.json")
    for path in RELEASED.rglob("*.*"):
        assert path.read_bytes() != path.relative_to(RELEASED).read_bytes(), path


def start_endless(*prefix):
    arguments = shlex.split(f"{ENDLESS} --checkpoint state --checkpoint-seconds 0 -o v.tif")
    Path("state").unlink(missing_ok=True)  # or the run might begin to resume from it just as it goes
    run = subprocess.Popen([*prefix, CLI, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    await_checkpoint(run)
    return run


def await_checkpoint(run):
    Path("state").unlink(missing_ok=True)
    while not Path("state").exists():
        assert run.poll() is None
        time.sleep(0.01)


def test_second_writer_is_refused():
    cli(f"{SIMULATE} -o scan")
    run = start_endless()
    try:
        assert "another run" in cli("reconstruct scan --overwrite -o v.tif", 2)
    finally:
        run.kill()
        run.wait()
    cli("reconstruct scan -o v.tif")
    assert not list(Path().glob(".v.*"))


def test_hanging_up_stops_in_order():
    cli(f"{SIMULATE} -o scan")
    run = start_endless("env", "--default-signal=HUP")
    run.send_signal(signal.SIGHUP)
    assert run.wait() == 130
    run = start_endless("nohup")
    try:
        run.send_signal(signal.SIGHUP)
        for _ in range(5):
            await_checkpoint(run)
    finally:
        run.kill()
        run.wait()


run_tests(globals())
