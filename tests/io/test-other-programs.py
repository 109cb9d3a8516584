"""Other programs read what Conifer writes, and the reverse. Usage: test-other-programs.py COPY-FRAMES."""

import configparser
import gzip
import os
import shutil
import subprocess
import sys
import unittest
import zlib
from pathlib import Path
from typing import Any

import h5py
import nibabel
import numpy as np
import tap_runner
import tifffile
import zarr
from numpy.typing import NDArray

VOXEL_MM, CENTRE_MM, BLACK, WHITE = 0.0123, (1, -2, 3), -100, 900
DEPTHS = {"float": "float32", "16": "uint16", "8": "uint8"}
VALUES = np.random.default_rng(1).integers(0, 256, (5, 37, 43)).astype("uint16")


def run(*command: str | Path, **environment: str) -> str:
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ).stdout


def copy(source: Path | str, target: Path | str, depth: str = "float", **environment: str) -> str:
    return run(PROGRAM, source, target, depth, **environment)


def write_values(target: str, depth: str, *mode: str, values: NDArray[Any] = VALUES) -> None:
    tifffile.imwrite("values.tif", values, photometric="minisblack")
    run(PROGRAM, "values.tif", target, depth, *mode)


def plastimatch(source: str, target: str) -> None:
    """Converts a volume with ITK, as 3D Slicer would."""
    if shutil.which("plastimatch") is None:
        raise unittest.SkipTest("plastimatch is not installed")
    run("plastimatch", "convert", "--input", source, "--output-img", target)


def check_place(affine: NDArray[Any]) -> None:
    """Of the matrix from (column, row, page, 1) to millimetres."""
    assert np.allclose(affine[:3, :3], np.diag([VOXEL_MM, -VOXEL_MM, -VOXEL_MM]))
    assert np.allclose(affine @ [*(np.array(VALUES.shape[::-1]) - 1) / 2, 1], [*CENTRE_MM, 1])


def check_conifer_reads(path: str) -> None:
    """That the file holds VALUES in their place, however it stores them."""
    run(PROGRAM, path, "again.nii", "float", "volume")
    image = nibabel.load("again.nii", mmap=False)
    assert np.array_equal(image.get_fdata().T, VALUES), path
    assert image.header.get_xyzt_units()[0] == "mm"
    check_place(image.affine)


def read_fields(path: str) -> configparser.ConfigParser:
    fields = configparser.ConfigParser(comment_prefixes="{", interpolation=None)
    fields.read_string("[top]\n" + Path(path).read_bytes().partition(b"LOCAL")[0].decode())
    return fields


def check_values(stored: NDArray[Any], depth: str, offset: float, step: float) -> None:
    assert stored.dtype == DEPTHS[depth] and stored.shape == VALUES.shape
    assert np.abs(offset + step * stored.astype(float) - VALUES).max() <= (
        0 if depth == "float" else 0.51 * step
    )


def read_imagej(path: Path, depth: str) -> tuple[NDArray[Any], float, float]:
    with tifffile.TiffFile(path) as tiff:
        metadata = tiff.imagej_metadata
        pixels, millimetres = tiff.pages[0].tags["XResolution"].value
        assert abs(millimetres / pixels - VOXEL_MM) < 1e-12
        assert metadata["unit"] == "mm" and metadata["spacing"] == VOXEL_MM
        assert metadata["slices"] == len(tiff.pages)
        assert depth == "float" or metadata["c0"] == BLACK
        # As ImageJ reads it, and page by page as other programs do.
        assert np.array_equal(tiff.asarray().ravel(), np.ravel([page.asarray() for page in tiff.pages]))
        return tiff.asarray(), metadata.get("c0", 0), metadata.get("c1", 1)


def test_tifffile_reads_stacks() -> None:
    for depth in DEPTHS:
        write_values("out.tif", depth)
        stored, offset, step = read_imagej(Path("out.tif"), depth)
        check_values(stored, depth, offset, step)


def test_tifffile_reads_folders() -> None:
    for depth in DEPTHS:
        write_values("out", depth)
        slices, offsets, steps = zip(
            *(read_imagej(path, depth) for path in sorted(Path("out").iterdir())), strict=True
        )
        assert len(set(offsets)) == len(set(steps)) == 1
        check_values(np.stack(slices), depth, offsets[0], steps[0])


def test_h5py_reads_volumes() -> None:
    for depth in DEPTHS:
        write_values("out.h5", depth)
        with h5py.File("out.h5") as file:
            volume, attributes = file["volume"][()], dict(file["volume"].attrs)
        check_values(volume, depth, attributes.get("add_offset", 0), attributes.get("scale_factor", 1))
        assert np.allclose(attributes["element_size_um"], 1000 * VOXEL_MM) and attributes["units"] == "1/mm"


def test_teem_reads_nrrd() -> None:
    for depth in DEPTHS:
        write_values("out.nrrd", depth)
        stored, header = tap_runner.read_with_teem("out.nrrd")
        step = 1 if depth == "float" else (header["old max"] - BLACK) / np.iinfo(stored.dtype).max
        check_values(stored, depth, header.get("old min", 0), step)
        axes, origin = header["space directions"], header["space origin"]
        assert np.allclose(axes, np.diag([VOXEL_MM, -VOXEL_MM, -VOXEL_MM]))
        assert np.allclose(origin + (np.array(VALUES.shape[::-1]) - 1) / 2 @ axes, CENTRE_MM)


def test_tifffile_reads_a_stack_past_four_gigabytes() -> None:
    run(PROGRAM, "", "big.tif", "float", "sparse")
    with tifffile.TiffFile("big.tif") as tiff:
        assert not tiff.is_bigtiff and len(tiff.pages) == 1  # as ImageJ's TiffEncoder writes it
    stack = tifffile.memmap("big.tif", mode="r")
    assert stack.shape == (1025, 1024, 1024) and list(stack[-1, -1, -2:]) == [0, 42]


def test_nibabel_reads_nifti() -> None:
    for name in ("out.nii", "out.nii.gz"):
        for depth in DEPTHS:
            write_values(name, depth)
            image = nibabel.load(name)
            check_values(image.dataobj.get_unscaled().T, depth, image.dataobj.inter, image.dataobj.slope)
            check_place(image.get_sform(coded=True)[0])
            check_place(image.get_qform(coded=True)[0])
            assert image.header.get_xyzt_units()[0] == "mm"


def test_gzip_is_one_stream_even_of_noise() -> None:
    noise = np.random.default_rng(2).integers(0, 2**32, (3, 600, 700), "uint32").view("float32")
    noise[~np.isfinite(noise)] = noise[1] = 0
    for name in ("out.nii", "out.nii.gz"):
        write_values(name, "float", values=noise)
    stream = zlib.decompressobj(31)
    assert stream.decompress(Path("out.nii.gz").read_bytes()) == Path("out.nii").read_bytes()
    assert stream.eof and not stream.unused_data
    assert Path("out.nii.gz").stat().st_size < 0.7 * noise.nbytes


def test_itk_puts_every_format_in_one_place() -> None:
    depths = {"a.mha": "float", "b.mha": "16", "c d.mhd": "8", "e.nrrd": "float", "f.nii.gz": "float"}
    for name, depth in depths.items():
        write_values(name, depth)
        plastimatch(name, "itk.nii")
        image = nibabel.load("itk.nii", mmap=False)
        check_place(image.affine)
        fields = read_fields(name)["top"] if depth != "float" else {}
        offset = float(fields.get("ElementToIntensityFunctionOffset", 0))
        step = float(fields.get("ElementToIntensityFunctionSlope", 1))
        check_values(image.dataobj.get_unscaled().T, depth, offset, step)


def test_volumes_from_itk() -> None:
    write_values("out.nii", "float")
    for name in ("itk.nrrd", "itk.nii.gz", "itk.mha"):
        plastimatch("out.nii", name)
        check_conifer_reads(name)


def test_volumes_from_nibabel() -> None:
    write_values("out.nii", "float")
    for turn in ([[0, 1], [1, -1], [2, -1]], [[0, -1], [1, 1], [2, 1]], [[2, 1], [0, -1], [1, 1]]):
        turned = nibabel.load("out.nii").as_reoriented(turn)
        for form in ("set_sform", "set_qform"):
            header = nibabel.Nifti1Header(endianness=">" if form == "set_qform" else "<")
            image = nibabel.Nifti1Image(turned.get_fdata(), None, header)
            getattr(image, form)(turned.affine, 1)
            whole = image.to_bytes()
            Path("in.nii.gz").write_bytes(gzip.compress(whole[:999]) + gzip.compress(whole[999:]))
            check_conifer_reads("in.nii.gz")


def test_vgi_describes_its_raw_file() -> None:
    for depth in DEPTHS:
        write_values("out.vgi", depth)
        fields = read_fields("out.vgi")
        layout = fields["file1"]
        assert fields["representation"].items() <= layout.items()
        kind = {"float": "<f", "unsigned integer": "<u"}[layout["Datatype"]]
        stored = np.fromfile(layout["Name"], f"{kind}{layout.getint('BitsPerElement') // 8}")
        *centre, offset, step = map(float, fields["description"]["text"].split(":")[1].split())
        check_values(stored.reshape([int(n) for n in layout["Size"].split()[::-1]]), depth, offset, step)
        assert layout["datarange"] == ("0 65535" if depth == "16" else "0 255") and tuple(centre) == CENTRE_MM
        assert dict(fields["geometry"]) == {"resolution": "0.0123 0.0123 0.0123", "unit": "mm"}


def test_zarr_reads_ome_zarr() -> None:
    for depth in DEPTHS:
        write_values("out.ome.zarr", depth)
        group = zarr.open("out.ome.zarr", "r")
        scale, (image,) = group.attrs["grey_scale"], group.attrs["multiscales"]
        check_values(group["0"][:], depth, scale["add_offset"], scale["scale_factor"])
        assert image["axes"] == [{"name": name, "type": "space", "unit": "millimeter"} for name in "zyx"]
        steps, shift = image["datasets"][0]["coordinateTransformations"]
        affine = nibabel.affines.from_matvec(np.diag(steps["scale"][::-1]), shift["translation"][::-1])
        check_place(np.diag([1, -1, -1, 1]) @ affine)


def test_zarr_pyramid_holds_the_means_in_their_places() -> None:
    values = np.random.default_rng(3).random((67, 261, 131), "float32")
    write_values("out.zarr", "float", values=values)
    group = zarr.open("out.zarr", "r")
    levels = group.attrs["multiscales"][0]["datasets"]
    assert len(levels) == 4
    corner = np.array([-3, 2, 1]) - np.array(values.shape) / 2 * VOXEL_MM
    for number, level in enumerate(levels):
        assert np.allclose(group[level["path"]][:], values)
        steps, shift = level["coordinateTransformations"]
        assert np.allclose(steps["scale"], VOXEL_MM * 2**number)
        assert np.allclose(shift["translation"], corner + np.array(steps["scale"]) / 2)
        even = np.pad(values, [(0, n % 2) for n in values.shape], "edge")
        values = even.reshape([m for n in even.shape for m in (n // 2, 2)]).mean((1, 3, 5))


def test_compressed_zarr_is_refused() -> None:
    write_values("out.zarr", "float")
    zarr.open("out.zarr").array("0", VALUES, overwrite=True)
    done = subprocess.run([PROGRAM, "out.zarr", "v.tif", "float", "volume"], capture_output=True, check=False)
    assert done.returncode == 1 and b"without compression" in done.stderr


def test_no_format_takes_pixels_for_millimetres() -> None:
    for name in ("out.tif", "out.h5", "out.nrrd", "out.nii", "out.mhd", "out.vgi", "out.zarr"):
        write_values(name, "16", "pixels")
    with tifffile.TiffFile("out.tif") as tiff, h5py.File("out.h5") as file:
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["vunit"]) == ("pixel", "1/pixel")
        assert file["volume"].attrs["units"] == "1/pixel" and "element_size_um" not in file["volume"].attrs
    assert b'space units: "pixel" "pixel" "pixel"' in Path("out.nrrd").read_bytes()
    assert nibabel.load("out.nii").header.get_xyzt_units()[0] == "unknown"
    assert read_fields("out.mhd")["top"]["DistanceUnits"] == "?"
    assert list(read_fields("out.vgi")["geometry"]) == ["resolution"]
    assert zarr.open("out.zarr", "r").attrs["multiscales"][0]["axes"][0] == {"name": "z", "type": "space"}


def test_layouts_from_tifffile() -> None:
    colour = np.repeat(VALUES[..., None], 3, -1)
    layouts: list[tuple[Any, dict[str, Any]]] = [
        (VALUES, {"tile": (16, 32)}),
        (VALUES, {"tile": (16, 16), "compression": "zlib", "byteorder": ">"}),
        (VALUES, {"rowsperstrip": 5, "compression": "zlib", "predictor": True}),
        (VALUES, {"rowsperstrip": 3, "bigtiff": True, "byteorder": ">"}),
        (VALUES, {"imagej": True, "truncate": True}),
        (VALUES.astype("int64"), {}),
        (VALUES.astype("float64"), {"byteorder": ">"}),
        (colour.astype("uint8"), {"photometric": "rgb"}),
        (colour, {"photometric": "rgb", "compression": "zlib", "tile": (16, 16)}),
        (np.moveaxis(colour, -1, 1), {"photometric": "rgb", "planarconfig": "separate"}),
    ]
    for values, options in layouts:
        tifffile.imwrite("in.tif", values, **options)
        copy("in.tif", "out.tif")
        assert np.array_equal(tifffile.imread("out.tif"), VALUES), options


def test_nxtomo_from_h5py() -> None:
    with h5py.File("in.nx", "w") as file:
        detector = file.create_group("entry0000/instrument/detector")
        detector.create_dataset("data", data=VALUES.astype(">u2"), chunks=(2, 8, 43), compression="gzip")
        detector["image_key"] = [2, 1, 0, 3, 0]
        detector.create_dataset("x_pixel_size", data=6.5e-6).attrs["units"] = "m"
        angles = file.create_dataset("entry0000/sample/rotation_angle", data=[0, 0, np.pi / 2, 2, 3])
        angles.attrs["units"] = "rad"
    assert copy("in.nx", "out.tif") == "90.0 0.0065"
    assert np.array_equal(tifffile.imread("out.tif"), VALUES[[2, 4]])


def test_data_exchange_sinograms_from_h5py() -> None:
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("exchange/data", data=VALUES.swapaxes(0, 1)).attrs["axes"] = "y:theta:x"
    copy("in.h5", "out.tif")
    assert np.array_equal(tifffile.imread("out.tif"), VALUES)


def test_german_locale_changes_no_file() -> None:
    german = tap_runner.make_locale("de_DE")
    Path("scan").mkdir()
    tifffile.imwrite("scan/a1.tif", VALUES)
    Path("scan/a.xtekct").write_text("Projections=1\nDetectorPixelSizeX=0.25\n")
    for name in ("out.tif", "out.nrrd", "out.mha", "out.vgi"):
        copy("scan", name, "16", LC_ALL="C")
        plain = Path(name).read_bytes()
        assert copy("scan", name, "16", **german) == "0,0 0.25"
        assert Path(name).read_bytes() == plain


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    tap_runner.run_tests(globals())
