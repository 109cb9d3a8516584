"""Files that Pillow, NumPy and mrcfile wrote, or that follow a specification, as scans and as volumes.

Usage: test-image-formats.py DUMP-IMAGES CONIFER-CLI.
"""

import itertools
import json
import os
import struct
import subprocess
import sys
import unittest
import zlib
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np
import tap_runner
import tifffile
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

WIDE = np.random.default_rng(1).integers(0, 65536, (5, 9, 11, 4), "uint16")
NARROW = (WIDE >> 8).astype("uint8")
STACK = WIDE[..., 0]


def dump(kind: str, path: str) -> tuple[Array, Any]:
    done = subprocess.run([DUMP, kind, path], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr
    line, values = done.stdout.split(b"\n", 1)
    facts = json.loads(line)
    return np.frombuffer(values, "float32").reshape(facts["shape"]), facts


def assert_reads(path: str, expected: Array, kinds: tuple[str, ...] = ("scan", "volume")) -> None:
    for kind in kinds:
        np.testing.assert_array_equal(dump(kind, path)[0], expected.astype("float32"), path)


def assert_refused(path: str, cause: str, kind: str = "volume") -> None:
    done = subprocess.run([DUMP, kind, path], capture_output=True, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1), (path, done.stderr)
    assert cause in done.stderr.decode(), done.stderr


def cli(arguments: str) -> str:
    done = subprocess.run([CLI, *arguments.split()], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def save_series(pattern: str, images: Any, **options: Any) -> str:
    Path(pattern).parent.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images):
        picture = image if isinstance(image, Image.Image) else Image.fromarray(image)
        picture.save(pattern.format(number), **options)
    return str(Path(pattern).parent)


def png(pixels: Array, size: tuple[int, int] | None = None) -> bytes:
    """Interlaced, in 16-bit colour and with a gamma, none of which Pillow writes."""
    passes = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    rows = b"".join(
        b"\0" + row.astype(">u2").tobytes() for r, c, dr, dc in passes for row in pixels[r::dr, c::dc]
    )
    header = struct.pack(
        ">2I5B", *(size or pixels.shape[1::-1]), 16, [0, 4, 2, 6][pixels.shape[2] - 1], 0, 0, 1
    )
    chunks = [b"IHDR" + header, b"gAMA" + struct.pack(">I", 45455), b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def with_palette(greys: Array) -> Image.Image:
    image = Image.fromarray(greys ^ 0x55, "P")
    image.putpalette(np.repeat(np.arange(256) ^ 0x55, 3).tolist())
    return image


def metaimage(path: str, array: Array, **fields: Any) -> str:
    types = {"u1": "UCHAR", "i2": "SHORT", "u2": "USHORT", "i4": "INT", "f4": "FLOAT", "f8": "DOUBLE"}
    data = zlib.compress(array.tobytes()) if fields.get("CompressedData") else array.tobytes()
    local = path.endswith(".mha")
    fields = {
        "ObjectType": "Image",
        "NDims": array.ndim,
        "BinaryData": True,
        "BinaryDataByteOrderMSB": array.dtype.str[0] == ">",
        "DimSize": array.shape[::-1],
        "ElementType": "MET_" + types[array.dtype.str[1:]],
        **fields,
        "ElementDataFile": "LOCAL" if local else Path(path).stem + ".raw",
    }
    header = "".join(f"{key} = {' '.join(map(str, np.ravel(value)))}\n" for key, value in fields.items())
    Path(path).write_bytes(header.encode() + (data if local else b""))
    if not local:
        Path(path).with_suffix(".raw").write_bytes(b"skip" * ("HeaderSize" in fields) + data)
    return path


def test_png_and_bmp() -> None:
    for ending in ("png", "bmp"):
        kinds = {
            "grey": (NARROW[..., 0], NARROW[..., 0]),
            "rgb": (NARROW[..., :3], NARROW[..., 1]),
            "rgba": (NARROW, NARROW[..., 1]),
            "palette": (map(with_palette, NARROW[..., 0]), NARROW[..., 0]),
            "bits": (STACK > 30000, (STACK > 30000) * (255 if ending == "bmp" else 1)),
        }
        for name, (images, expected) in kinds.items():
            assert_reads(save_series(f"{name}-{ending}/p{{}}.{ending}", images), expected)
        coloured = Image.fromarray(NARROW[0, ..., :3]).convert("P")
        assert_refused(save_series(f"false-{ending}/p{{}}.{ending}", [coloured]), "palette has colours")
    assert_reads(save_series("deep/p{}.PNG", STACK), STACK)
    for channels in range(1, 5):
        Path("interlaced.png").write_bytes(png(WIDE[0, ..., :channels]))
        assert_reads("interlaced.png", WIDE[:1, ..., int(channels > 2)])
    top_down = bytearray(Path("rgb-bmp/p0.bmp").read_bytes())
    top_down[22:26] = struct.pack("<i", -9)
    Path("top-down.bmp").write_bytes(top_down)
    assert_reads("top-down.bmp", NARROW[:1, ::-1, :, 1])


def test_jpeg() -> None:
    for images, progressive in itertools.product((NARROW[..., 0], NARROW[..., :3]), (False, True)):
        save_series("scan/p{}.jpg", images, progressive=progressive)
        assert_reads(
            "scan",
            np.stack([np.asarray(Image.open(f"scan/p{i}.jpg").convert("RGB"))[..., 1] for i in range(5)]),
        )


def test_npy() -> None:
    for number, code in enumerate(
        ("|u1", "|i1", ">u2", "<i2", "<u4", ">i4", "<i8", ">u8", "<f2", ">f4", "<f8", "?")
    ):
        for order in "CF":
            array = np.asarray(STACK.astype(int) - 30000).astype(code, order=order)
            with Path("a.npy").open("wb") as file:
                np.lib.format.write_array(file, array, (1 + number % 3, 0))
            assert_reads("a.npy", array)
    for array, expected in ((STACK[0], STACK[:1]), (STACK[..., None], STACK), (STACK[:, :1], STACK[:, :1])):
        np.save("a.npy", array)
        assert_reads("a.npy", expected)
    for array, cause in (
        (STACK.astype(object), "|O"),
        (STACK * 1j, "c16"),
        (WIDE, "dimensions"),
        (STACK[:0], "no images"),
    ):
        np.save("a.npy", array)
        assert_refused("a.npy", cause)


def test_mrc() -> None:
    for code in ("i1", "<i2", ">i2", ">u2", "<f2", "<f4", ">f4"):
        with mrcfile.new("a.mrc", (STACK // 2).astype(code), overwrite=True) as file:
            file.set_extended_header(np.zeros(7, "u1"))
        assert_reads("a.mrc", (STACK // 2).astype(code), ("scan",))
    assert dump("volume", "a.mrc")[1]["in_pixels"]
    by_xyz = STACK[::-1, ::-1].T
    for axes in itertools.permutations(range(3)):
        with mrcfile.new("a.mrc", by_xyz.transpose(axes[::-1]).copy(), overwrite=True) as file:
            file.header.mapc, file.header.mapr, file.header.maps = np.add(axes, 1)
            file.header.mx, file.header.my, file.header.mz = by_xyz.shape
            file.voxel_size = 250000
        assert_reads("a.mrc", STACK, ("volume",))
        np.testing.assert_allclose(dump("volume", "a.mrc")[1]["voxel"], 0.025)
    mrcfile.new("complex.mrc", STACK.astype("complex64")).close()
    assert_refused("complex.mrc", "mode 4")


def test_metaimage_pixels() -> None:
    for code, name, packed in zip(
        ("u1", ">i2", "<u2", "<i4", ">f4", "<f8"), ("a.mha", "a.mhd") * 3, (0, 0, 1, 1, 0, 0), strict=True
    ):
        assert_reads(
            metaimage(name, STACK.astype(code), CompressedData=bool(packed)), STACK.astype(code), ("scan",)
        )
    long = np.resize(STACK, (7, 9, 20000))  # several places to start inflating from
    assert_reads(metaimage("a.mha", long, CompressedData=True), long, ("scan",))
    for skipped in (4, -1):
        assert_reads(metaimage("a.mhd", STACK, HeaderSize=skipped), STACK, ("scan",))
    Path("scan").mkdir()
    for number, image in enumerate(STACK):
        metaimage(f"scan/p{number}.mhd", image, ElementSpacing=(0.25, 0.5))
    assert_reads("scan", STACK, ("scan",))
    assert dump("scan", "scan")[1]["pixel"] == "0.25,0.5"
    assert_refused(metaimage("a.mha", STACK, DimSize=(11, 8, 5)), "more pixels")
    assert_refused(metaimage("a.mha", STACK, ElementSpacing=(1, 1)), "ElementSpacing")


def test_metaimage_axes() -> None:
    """ITK puts index i at Offset + spacing x i x TransformMatrix, with x and y against ours."""
    ours = np.diag([-1, 1, -1])
    for axes, signs in zip(
        itertools.cycle(itertools.permutations(range(3))), itertools.product((1, -1), repeat=3)
    ):
        stored = STACK.T.transpose(axes)[:: signs[0], :: signs[1], :: signs[2]]
        matrix = ours[list(axes)] * np.array(signs)[:, None]
        offset = (-1, 2, 3) - 0.25 * (np.array(stored.shape) - 1) @ matrix
        path = metaimage("a.mha", stored.T, TransformMatrix=matrix, Offset=offset, ElementSpacing=[0.5] * 3)
        assert_reads(path, STACK, ("volume",))
        assert dump("volume", path)[1].items() >= {"voxel": 0.5, "centre": [1, -2, 3]}.items()
    assert_refused(metaimage("a.mha", STACK, TransformMatrix=(0.8, 0.6, 0, -0.6, 0.8, 0, 0, 0, 1)), "axes")
    assert_refused(metaimage("a.mha", STACK, ElementSpacing=(1, 1, 2)), "not cubes")


def test_damage() -> None:
    noise = np.random.default_rng(2).integers(0, 256, (64, 64), "uint8")
    for ending in ("png", "bmp", "jpg"):
        Image.fromarray(noise).save(f"a.{ending}")
    np.save("a.npy", noise)
    mrcfile.new("a.mrc", noise).close()
    metaimage("a.mha", noise)
    metaimage("packed.mha", noise, CompressedData=True)
    for path in sorted(Path().iterdir()):
        whole = path.read_bytes()
        for length in (len(whole) // 2, len(whole) - 3):
            path.write_bytes(whole[:length])
            assert_refused(path.name, "cut short")
        if path.name in ("a.png", "a.jpg"):
            path.write_bytes(whole + b"appended")
            assert_reads(path.name, np.asarray(Image.open(path))[None])
        if path.name in ("a.png", "a.jpg", "packed.mha"):
            path.write_bytes(whole[:1000] + bytes(500) + whole[1500:])
            assert_refused(path.name, "damaged")
    for size, cause in (((20000, 20000), "cut short"), ((70000, 1), "past the limit")):
        Path("huge.png").write_bytes(png(WIDE[0], size))
        assert_refused("huge.png", cause)
    Image.fromarray(noise).save("a.gif")
    for kind in ("scan", "volume"):
        assert_refused("a.gif", "format is unknown", kind)
    Image.fromarray(noise).save("misnamed.tif", "PNG")
    assert_reads("misnamed.tif", noise[None])


def test_pictures_beside_a_scan() -> None:
    pictures = np.zeros((12, 9, 11), "uint8")
    for folder, views in (
        ("a", "a/p{}.tif"),
        ("b", "b/projections/p{}.tif"),
        ("c", "c/white_oak{}.tif"),
        ("d", "d/p{}.png"),
    ):
        save_series(views, STACK)
        save_series(folder + "/IMG_{}.jpg", pictures[:3])
        save_series(folder + "/p_rec{}.bmp", pictures)
        save_series(folder + "/preview.png", pictures[:1])
        save_series(folder + "/flat.jpg", pictures[:1])
        save_series(folder + "/darks/{}.jpg", pictures[:1])
        assert_reads(folder, STACK, ("scan",))
        assert "in flat.jpg" not in cli("info " + folder) and "in 0.jpg" not in cli("info " + folder)
    save_series("a/plot{}.png", pictures)
    assert_reads("a", STACK)
    save_series("d/flat{}.tif", STACK[:2])
    assert "2 in flat0.tif" in cli("info d")
    save_series("d/flat.png", STACK[:1])
    assert "1 in flat.png" in cli("info d")


def shadows(angles_deg: Array, u_mm: Array, v_mm: Array) -> Array:
    """Line integrals of a ball of 0.1/mm at (3, -2, 1); source-axis is 100 mm and source-detector 200."""
    rays = np.stack(np.broadcast_arrays(u_mm[None], 200.0, v_mm[:, None]), -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    c, s = np.cos(np.radians(angles_deg)), np.sin(np.radians(angles_deg))
    balls = np.stack([3 * c + 2 * s, 3 * s - 2 * c + 100, np.ones_like(c)], -1)
    missed_squared = (balls**2).sum(-1) - (rays @ balls.T) ** 2
    return np.asarray(0.2 * np.sqrt(np.maximum(4 - missed_squared, 0)).transpose(2, 0, 1), "float32")


def assert_ball_in_place(arguments: str) -> None:
    cli(
        f"reconstruct {arguments} --values attenuation --devices cpu --size 29,29,17 "
        "--voxel 0.5 --volume-centre 0,0,0 -o out.tif"
    )
    volume = tifffile.imread("out.tif")
    np.testing.assert_allclose(np.argwhere(volume > 0.05).mean(0), (6, 18, 20), atol=0.15)
    np.testing.assert_allclose(volume[5:8, 17:20, 19:22], 0.1, rtol=0.06)


def test_rtk_takes_the_origin_of_its_projections() -> None:
    """RTK's gantry turns anticlockwise about its y, which is our z, so the sample turns the other way."""
    angles = np.arange(60) * 6
    Path("scan").mkdir()
    Path("scan/geometry.xml").write_text(
        '<RTKThreeDCircularGeometry version="3"><SourceToIsocenterDistance>100</SourceToIsocenterDistance>'
        "<SourceToDetectorDistance>200</SourceToDetectorDistance><ProjectionOffsetX>-17</ProjectionOffsetX>"
        + "".join(f"<Projection><GantryAngle>{angle}</GantryAngle></Projection>" for angle in angles)
        + "</RTKThreeDCircularGeometry>"
    )
    for first_mm, sign in ((-8, 1), (12, -1)):
        images = shadows(-angles, -17 + 1 + 0.5 * np.arange(65), first_mm + sign * 0.5 * np.arange(41))
        metaimage(
            "scan/projections.mha",
            images,
            ElementSpacing=(0.5, 0.5, 1),
            Offset=(1, first_mm, 0),
            TransformMatrix=np.diag([1, sign, 1]),
            CompressedData=True,
        )
        assert_ball_in_place("scan")
        assert ("flip vertical" in cli("info scan/projections.mha --values attenuation")) == (sign == 1)


def test_golden_angles_in_names() -> None:
    angles = np.arange(89) * 137.508 % 360
    images = shadows(angles, 0.5 * np.arange(-32, 33), 0.5 * np.arange(20, -21, -1))
    np.savetxt("angles.txt", angles)
    patterns = ("rod_{0:.3f}_{1:03}", "rod_{1:03}_{0:07.3f}", "rod-{0:.0f}deg-{1}", "rod_{2:g}_{1}")
    for number, pattern in enumerate(patterns):
        Path(f"{number}").mkdir()
        for view, angle in enumerate(angles):
            tifffile.imwrite(
                f"{number}/{pattern.format(angle, view + 1, (angle + 180) % 360 - 180)}.tif", images[view]
            )
        assert_reads(f"{number}", images, ("scan",))
    geometry = "--source-axis 100 --source-detector 200 --pixel 0.5 --centre 32"
    assert_ball_in_place(f"0 {geometry} --angles angles.txt")
    # Release 0.1.0 sorted the images by their angles, and took the second column after a count.
    np.savetxt("sorted.txt", np.c_[np.arange(89), np.sort(angles), np.ones(89)])
    Path("old.conifer").write_text("[Conifer]\nversion=1\ninput=0\n[Settings]\nangles=sorted.txt\n")
    assert_ball_in_place(f"old.conifer {geometry}")
    Path("3/rod_137.508_2.tif").unlink()
    for folder in "023":
        assert_ball_in_place(f"{folder} {geometry}")


def test_shared_scan_as_png() -> None:
    scan = Path(os.environ.get("CONIFER_TEST_DATA", SHARED), "scans/beads")
    if not scan.is_dir():
        raise unittest.SkipTest("the shared scans are absent")
    for folder, ending in (("tif", ".tif"), ("png", ".png")):
        Path(folder).mkdir()
        for path in scan.glob("*.tif"):
            Image.fromarray(tifffile.imread(path)).save(Path(folder, path.name).with_suffix(ending))
        cli(
            f"reconstruct {folder} --source-axis 100 --source-detector 200 --pixel 0.5 --bin 4 "
            f"--devices cpu -o {folder}.tif"
        )
    assert np.ptp(tifffile.imread("tif.tif")) > 0
    np.testing.assert_array_equal(tifffile.imread("png.tif"), tifffile.imread("tif.tif"))


DUMP, CLI = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
SHARED = Path(__file__).resolve().parents[3] / "shared"
tap_runner.run_tests(globals())
