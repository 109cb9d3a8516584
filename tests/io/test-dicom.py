"""DICOM against pydicom. Usage: test-dicom.py DUMP-IMAGES COPY-FRAMES CONIFER-CLI."""

import io
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import tap_runner
import tifffile
from numpy.typing import NDArray
from PIL import Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate, generate_pixel_data_frame

SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"
RANDOM = np.random.default_rng(1)
# A slice is long enough for DCMTK to leave it in the file.
VALUES = RANDOM.integers(0, 4096, (6, 47, 53)).astype("uint16")
VOXEL_MM, CENTRE_MM = 0.0123, np.array([1, -2, 3])  # as copy-frames has them


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, capture_output=True, timeout=30, env=os.environ | environment, check=False)


def succeed(*command: str | Path, **environment: str) -> bytes:
    result = run(*command, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def read(kind: str, path: str | Path) -> tuple[NDArray[Any], dict[str, Any]]:
    result = run(DUMP, kind, path)
    assert result.returncode == 0 and not result.stderr, result.stderr
    line, values = result.stdout.split(b"\n", 1)
    facts = json.loads(line)
    return np.frombuffer(values, "float32").reshape(facts["shape"]), facts


def refused(kind: str, path: str | Path, *words: str, **environment: str) -> None:
    result = run(DUMP, kind, path, **environment)
    message = result.stderr.decode()
    assert result.returncode == 2 and message.count("\n") == 1, (result.returncode, message)
    assert all(word in message for word in words), message


def item(**attributes: object) -> Dataset:
    data = Dataset()
    for keyword, value in attributes.items():
        setattr(data, keyword, value)
    return data


def image(
    pixels: NDArray[Any], syntax: uid.UID = uid.ExplicitVRLittleEndian, **attributes: object
) -> Dataset:
    bits = 8 * pixels.itemsize
    data = item(
        SOPClassUID=uid.CTImageStorage, SOPInstanceUID=uid.generate_uid(), SeriesInstanceUID="1.2.3",
        Rows=pixels.shape[-2], Columns=pixels.shape[-1], NumberOfFrames=pixels[..., 0, 0].size,
        SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2", BitsAllocated=bits, BitsStored=bits,
        HighBit=bits - 1, PixelRepresentation=int(pixels.dtype.kind == "i"),
    )  # fmt: skip
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    data.is_little_endian, data.is_implicit_VR = syntax.is_little_endian, syntax.is_implicit_VR
    data.PixelData = (pixels if syntax.is_little_endian else pixels.byteswap()).tobytes()
    if syntax == uid.RLELossless:
        data.compress(syntax, pixels)
    data.update(item(**attributes))
    return data


def save(path: str, data: Dataset) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    data.save_as(path, write_like_original=False)
    return path


def lossless_jpeg(pixels: NDArray[Any]) -> bytes:
    """ITU-T T.81, annex H, predicting from the left, with a code of five bits for each length."""
    values = pixels.astype(int)
    guesses = np.column_stack([np.append(1 << 11, values[:-1, 0]), values[:, :-1]])
    bits = ""
    for difference in (values - guesses).ravel().tolist():
        length = abs(difference).bit_length()
        bits += f"{length:05b}" + f"{(difference - (difference < 0)) % (1 << length) | 1 << length:b}"[1:]
    bits += "1" * (-len(bits) % 8)
    return (
        b"\xff\xd8\xff\xc3" + struct.pack(">HBHH4B", 11, 12, *pixels.shape, 1, 1, 0x11, 0)
        + b"\xff\xc4\0\x24\0" + bytes([0] * 4 + [17] + [0] * 11 + list(range(17)))
        + b"\xff\xda\0\x08\1\1\0\1\0\0"
        + int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0") + b"\xff\xd9"
    )  # fmt: skip


def jpeg_image(frames: list[bytes], n_fragments: int = 1, **attributes: object) -> Dataset:
    pixel_data = encapsulate(frames, n_fragments)
    return image(VALUES[: len(frames)], uid.JPEGLosslessSV1, PixelData=pixel_data, **attributes)


def patient_mm(*index: float) -> NDArray[Any]:
    """Where DICOM has our page, row and column: x and y are to the left and the back, where ours are not."""
    page, row, column = (np.array(index) - (np.array(VALUES.shape) - 1) / 2) * VOXEL_MM
    return np.array([-CENTRE_MM[0] - column, -CENTRE_MM[1] + row, CENTRE_MM[2] - page])


def slices(order: tuple[int, ...] = (0, 1, 2), flips: tuple[int, ...] = ()) -> list[Dataset]:
    """The volume VALUES, cut another way, and each slice with its own scale. Their numbers mislead."""
    places: Any = np.flip(np.moveaxis(np.indices(VALUES.shape), 0, -1).transpose(*order, 3), flips)
    along = [
        (patient_mm(*at) - patient_mm(*places[0, 0, 0])) / VOXEL_MM
        for at in (places[0, 0, 1], places[0, 1, 0])
    ]
    return [
        image(
            (VALUES[tuple(place.transpose(2, 0, 1))].astype("int16") - 100 * i) * (1 + i % 2),
            RescaleIntercept=100 * i, RescaleSlope=1 / (1 + i % 2), InstanceNumber=int(number),
            ImagePositionPatient=list(patient_mm(*place[0, 0]).round(6)), PixelSpacing=[VOXEL_MM] * 2,
            ImageOrientationPatient=list(np.ravel(along).round()),
        )
        for i, (place, number) in enumerate(zip(places, RANDOM.permutation(len(places)), strict=True))
    ]  # fmt: skip


def save_folder(images: list[Dataset], ending: str = ".dcm") -> str:
    shutil.rmtree("in", ignore_errors=True)
    for data, number in zip(images, RANDOM.permutation(len(images)), strict=True):
        save(f"in/IM{number}{ending}", data)
    return "in"


def save_enhanced(images: list[Dataset]) -> str:
    first = images[0]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=first.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=first.PixelSpacing)],
    )
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=data.ImagePositionPatient)],
            PixelValueTransformationSequence=[
                item(RescaleSlope=data.RescaleSlope, RescaleIntercept=data.RescaleIntercept)
            ],
        )
        for data in images
    ]
    pixels = np.stack([data.pixel_array for data in images])
    return save(
        "all.dcm",
        image(pixels, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=groups),
    )


def check_volume(path: str) -> None:
    values, facts = read("volume", path)
    assert np.array_equal(values, VALUES) and not facts["in_pixels"]
    assert abs(facts["voxel"] - VOXEL_MM) < 1e-9 and np.allclose(facts["centre"], CENTRE_MM, 0, 1e-5)


def test_types_and_encodings() -> None:
    for syntax in (
        uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian,
        uid.DeflatedExplicitVRLittleEndian, uid.RLELossless,
    ):  # fmt: skip
        for name in ("uint8", "int8", "uint16", "int16", "uint32", "int32"):
            pixels = RANDOM.integers(np.iinfo(name).min, np.iinfo(name).max, (3, 47, 53), name)
            if syntax == uid.RLELossless and pixels.itemsize == 4:
                continue
            save("a.dcm", image(pixels, syntax))
            if syntax == uid.ExplicitVRBigEndian and pixels.itemsize == 4:
                refused("scan", "a.dcm", "byte order")
            else:
                assert np.array_equal(read("scan", "a.dcm")[0], pixels.astype("float32")), (syntax, name)


def test_stored_bits() -> None:
    signed = VALUES.astype("int16") - 2048
    for stored, attributes, truth in (
        (VALUES | 0xA000, {"HighBit": 11}, VALUES),
        (VALUES << 4 | 5, {"HighBit": 15}, VALUES),
        (signed & 0xFFF, {"HighBit": 11}, signed),
        (signed, {"HighBit": 11, "PhotometricInterpretation": "MONOCHROME1"}, signed),
    ):
        assert np.array_equal(
            read("scan", save("a.dcm", image(stored, BitsStored=12, **attributes)))[0], truth
        )


def test_jpeg() -> None:
    for n_fragments in (1, 3):
        save("a.dcm", jpeg_image([lossless_jpeg(view) for view in VALUES], n_fragments))
        assert np.array_equal(read("scan", "a.dcm")[0], VALUES)
    pixels, stream = (VALUES[0] >> 4).astype("uint8"), io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG")
    save(
        "a.dcm",
        image(
            pixels,
            uid.JPEGBaseline8Bit,
            PixelData=encapsulate([stream.getvalue()]),
            LossyImageCompression="01",
        ),
    )
    values, facts = read("scan", "a.dcm")
    assert np.abs(values[0] - np.array(Image.open(stream))).max() <= 1 and "lossy" in facts["warnings"]


def test_scanners_files() -> None:
    truth = pydicom.dcmread(SAMPLES / "MR_small.dcm").pixel_array
    for kind in ("", "_RLE", "_bigendian", "_expb", "_implicit", "_jpeg_ls_lossless", "_padded"):
        assert np.array_equal(read("volume", SAMPLES / f"MR_small{kind}.dcm")[0][0], truth[:, ::-1]), kind
    data = pydicom.dcmread(SAMPLES / "CT_small.dcm")
    assert np.array_equal(read("scan", data.filename)[0][0], data.pixel_array + data.RescaleIntercept)
    refused("scan", SAMPLES / "MR_small_jp2klossless.dcm", "JPEG 2000", "uncompressed")
    refused("scan", SAMPLES / "SC_rgb_rle.dcm", "colour")
    refused("scan", SAMPLES / "MR_truncated.dcm", "cut short")
    refused("scan", SAMPLES / "rtplan.dcm", "no image")


def test_volumes_are_turned_into_our_order() -> None:
    for order, flips in (
        ((0, 1, 2), ()),
        ((0, 1, 2), (0, 2)),
        ((0, 2, 1), ()),
        ((1, 0, 2), (1,)),
        ((2, 0, 1), (0,)),
    ):
        images = slices(order, flips)
        check_volume(save_folder(images))
        check_volume(save_enhanced(images))
        check_volume(save_enhanced([images[i] for i in RANDOM.permutation(len(images))]))
    place = {
        "ImagePositionPatient": list(patient_mm(0, 0, 52).round(6)),
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
    }
    for steps in (
        {"SpacingBetweenSlices": -VOXEL_MM},
        {"GridFrameOffsetVector": list(np.round(np.arange(6) * -VOXEL_MM, 6))},
    ):
        check_volume(save("a.dcm", image(VALUES[..., ::-1], PixelSpacing=[VOXEL_MM] * 2, **place, **steps)))


def test_faulty_volumes() -> None:
    images = slices()
    for store in (save_folder, save_enhanced):
        refused("volume", store(images[:2] + images[3:]), "evenly")
        refused("volume", store([*images, images[0]]), "place" if store == save_folder else "evenly")
    images[3].ImagePositionPatient[2] = round(images[3].ImagePositionPatient[2] + 0.3 * VOXEL_MM, 6)
    refused("volume", save_folder(images), "evenly")
    refused("volume", save_folder(slices()[::2]), "not cubes")
    images = slices()
    images[3].ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    refused("volume", save_folder(images), "in/IM")


def test_folders() -> None:
    for ending in (".dcm", ".IMA", "", ".2.840.17"):
        save_folder(slices(), ending)
        shutil.copy(SAMPLES / "dicomdirtests" / "DICOMDIR", "in")
        shutil.copy(SAMPLES / "reportsi.dcm", "in")
        Path("in/README").write_text("A scan")
        check_volume("in")
    save("in/scout", image(VALUES[0], SeriesInstanceUID="1.2.4", SeriesDescription="Scout"))
    for kind in ("volume", "scan"):
        refused(kind, "in", "series", "in/scout", "Scout")


def views(**attributes: object) -> list[Dataset]:
    return [image(view, InstanceNumber=8 + i, **attributes) for i, view in enumerate(VALUES)]


def test_scans_go_by_instance_number() -> None:
    images = views()
    save_folder(images)
    save("in/flat_1.dcm", image(VALUES[0], SeriesInstanceUID="1.2.4"))
    values, facts = read("scan", "in")
    assert np.array_equal(values, VALUES) and facts["flats"] == 1
    assert not facts["warnings"] and not facts["angles"] and "beam" not in facts
    values, facts = read("scan", save_folder(images[:2] + images[3:]))
    assert np.array_equal(np.delete(values, 2, 0), np.delete(VALUES, 2, 0)) and "missing" in facts["warnings"]
    refused("scan", save_folder([*images, images[2]]), "same place")
    os.truncate(save_folder(images) + "/IM3.dcm", 400)
    refused("scan", "in", "IM3.dcm")


def test_geometry_of_scans() -> None:
    tags = {"DistanceSourceToDetector": 750, "DistanceSourceToPatient": 300, "ImagerPixelSpacing": [0.2, 0.1]}
    for increment in (2.5, [2.5 * i for i in range(6)]):
        save(
            "a.dcm",
            image(
                VALUES,
                Modality="XA",
                PositionerPrimaryAngle=-10,
                PositionerPrimaryAngleIncrement=increment,
                **tags,
            ),
        )
        facts = read("scan", "a.dcm")[1]
        assert (facts["source-axis"], facts["source-detector"], facts["pixel"]) == ("300", "750", "0.1,0.2")
        assert facts["angles"] == [10, 7.5, 5, 2.5, 0, -2.5]
    facts = read("scan", save_folder(views(Modality="DX", PositionerPrimaryAngle=0, **tags)))[1]
    assert "source-axis" not in facts and facts["source-detector"] == "750" and not facts["angles"]
    images = views(
        RadiationMachineSAD=1000, RTImageSID=1500, PixelSpacing=[1, 1], PixelIntensityRelationship="LOG"
    )
    for i, data in enumerate(images):
        data.GantryAngle = (350 + 4 * i) % 360
    facts = read("scan", save_folder(images[:2] + images[3:]))[1]
    assert facts["angles"] == [-350, -354, -358, -362, -366, -370] and "values" in facts["warnings"]
    assert (facts["source-axis"], facts["source-detector"]) == ("1000", "1500") and "pixel" not in facts


def test_damaged_files() -> None:
    for attributes, words in (
        ({"Rows": 65535, "Columns": 65535}, "do not make"), ({"NumberOfFrames": 2**31 - 1}, "do not make"),
        ({"Columns": 40}, "do not make"), ({"BitsStored": 17}, "BitsStored"),
        ({"RescaleSlope": 0}, "RescaleSlope"),
    ):  # fmt: skip
        refused("scan", save("a.dcm", image(VALUES, **attributes)), words)
    jpeg = lossless_jpeg(VALUES[0])
    refused("scan", save("a.dcm", jpeg_image([jpeg], Rows=65535, Columns=65535)), "limit")
    for frame in (lossless_jpeg(VALUES[0, 1:]), jpeg[:2] + b"\xff\x01" + jpeg[2:], jpeg[:999] + jpeg[-2:]):
        refused("scan", save("a.dcm", jpeg_image([frame])), "cannot be decoded")
    for data in (
        image(VALUES[0], uid.RLELossless),
        pydicom.dcmread(SAMPLES / "MR_small_jpeg_ls_lossless.dcm"),
    ):
        whole = next(generate_pixel_data_frame(data.PixelData))
        for frame in (whole[:8], whole[:-500], whole[:8] + b"\xff\xff\xff\x7f" + whole[12:]):
            data.PixelData = encapsulate([frame])
            refused("scan", save("a.dcm", data), "cannot be decoded")
    with Path(save("a.dcm", image(VALUES))).open("ab") as file:
        file.write(b"\xfa\xff\xfa\xffSQ\0\0\xff\xff\xff\xff\xfe\xff\0\xe0\xff\xff\xff\xff" * 100000)
    refused("scan", "a.dcm", "nested")
    refused("scan", "a.dcm", "cannot use DICOM", "missing", CONIFER_DICOM_MODULE="absent.so")


def test_mutated_files() -> None:
    for kind in ("_RLE", "_implicit", "_jpeg_ls_lossless"):
        whole = np.fromfile(SAMPLES / f"MR_small{kind}.dcm", "uint8")
        for _ in range(6):
            mutated = whole.copy()
            mutated[RANDOM.integers(132, 2500, 4)] = RANDOM.integers(0, 256, 4)
            mutated.tofile("a.dcm")
            result = run(DUMP, "scan", "a.dcm")
            assert (result.returncode, result.stderr.count(b"\n")) in ((0, 0), (2, 1)), result.stderr


def read_series(folder: str) -> list[Dataset]:
    paths = sorted(Path(folder).glob("*.dcm"))
    assert paths and all(b"Written by Conifer" in path.read_bytes()[:4096] for path in paths)
    return [pydicom.dcmread(path) for path in paths]


def rescaled(series: list[Dataset]) -> NDArray[Any]:
    return np.stack([data.pixel_array * data.RescaleSlope + data.RescaleIntercept for data in series])


def test_pydicom_reads_a_series() -> None:
    pydicom.config.settings.reading_validation_mode = pydicom.config.RAISE
    tifffile.imwrite("values.tif", VALUES % 900)
    succeed(COPY, "values.tif", "out.dcm", "16", **tap_runner.make_locale("de_DE"))
    succeed(COPY, "values.tif", "other.dicom", "16")
    series = read_series("out.dcm")
    assert np.abs(rescaled(series) - VALUES % 900).max() <= 0.51 * 1000 / 65535
    for page, data in enumerate(series):
        assert data.SOPClassUID == uid.CTImageStorage and data.RescaleType == "1/mm"
        assert (
            data.file_meta.MediaStorageSOPInstanceUID == data.SOPInstanceUID and data.SOPInstanceUID.is_valid
        )
        for number in (data.RescaleSlope, data.RescaleIntercept, *data.ImagePositionPatient):
            assert len(number.original_string) <= 16
        across, down = (
            np.reshape(data.ImageOrientationPatient, (2, 3)) * np.array(data.PixelSpacing)[::-1, None]
        )
        place = data.ImagePositionPatient + 7 * across + 30 * down
        assert np.allclose(place, patient_mm(page, 30, 7), 0, 1e-12)
    both = series + read_series("other.dicom")
    assert (
        len({data.SOPInstanceUID for data in both}) == 12
        and len({data.SeriesInstanceUID for data in both}) == 2
    )
    values, facts = read("volume", "out.dcm")
    assert np.allclose(values, rescaled(series), 1e-6, 1e-6) and np.allclose(facts["centre"], CENTRE_MM)


def test_reconstruction_as_a_series() -> None:
    tifffile.imwrite("scan.tif", RANDOM.random((12, 6, 16), "float32") * 1e-6)
    for lengths, unit in ((["--pixel", "0.07"], "1/mm"), ([], "1/pixel")):
        for output in ("out.tif", "out.dcm"):
            succeed(
                CLI,
                "reconstruct",
                "scan.tif",
                "--beam",
                "parallel",
                "--values",
                "attenuation",
                "--centre",
                "7.5",
                *lengths,
                "-o",
                output,
            )
        truth, series = tifffile.imread("out.tif"), read_series("out.dcm")
        assert np.abs(rescaled(series) - truth).max() <= 0.51 * np.ptp(truth) / 65535
        assert series[0].RescaleType == unit and read("volume", "out.dcm")[1]["in_pixels"] == (not lengths)


DUMP, COPY, CLI = (Path(path).resolve() for path in sys.argv[1:])
tap_runner.run_tests(globals())
