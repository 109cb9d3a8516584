# Generated from src/settings/setting-table.c: CONIFER_UPDATE_DOCS=1 meson test -C build reference
# ruff: noqa: E501, RUF001
# fmt: off
from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from numpy.typing import ArrayLike


class Settings(TypedDict, total=False):
    """Every setting, as a keyword argument. None stands for the default."""

    self_check: Literal["off", "on"] | bool | None
    """Find in the scan whatever was neither given nor recorded, correct the faults that it has, and refuse it if nothing explains it. Default: on."""
    layout: Literal["projections", "sinograms"] | None
    """With sinograms, each image is one detector row and its rows are the views. Default: projections."""
    values: Literal["auto", "counts", "attenuation", "inverted"] | None
    """Whether the images hold counts, line integrals that are already logarithmic, or counts with black and white exchanged. Default: auto."""
    flat: str | PathLike[str] | ArrayLike | Literal["none"] | None
    """Images of the open beam: files, folders or patterns. Default: found by name."""
    dark: str | PathLike[str] | ArrayLike | Literal["none"] | None
    """Images with the beam off: files, folders or patterns. Default: found by name."""
    references: Literal["named", "swapped", "none"] | None
    """Whether the flats and darks are what they are called, are each other, or do not belong. Default: named."""
    skip_flats: int | str | Sequence[int | str] | None
    """Flats to leave out, counted from 0, such as 3,10-12; or none. Default: found in the scan."""
    flat_exposure: float | None
    """How many times as bright the flats are as the open beam in the views. Default: 1."""
    white_level: float | Literal["auto"] | None
    """The count of the unattenuated beam, for scans without flats. In counts. Default: auto."""
    dark_level: float | Literal["none"] | None
    """The value that is stored with the beam off, from which all counts are taken. In counts. Default: found in the scan."""
    bin: int | None
    """Average N × N pixels. Default: 1."""
    crop: tuple[int, int, int, int] | None
    """The part of each image to use: its first column and row, its width and its height. As COLUMN,ROW,COLUMNS,ROWS. In pixels. Default: all but blind borders."""
    flip: Literal["none", "horizontal", "vertical", "both"] | None
    """Mirror images that are not stored as the source sees the sample. Default: none."""
    turn: Literal["0", "90", "180", "270"] | int | None
    """Turn the images clockwise, after any flip, so that the axis stands upright. In degrees. Default: 0."""
    view_stride: int | None
    """Use every Nth view. Default: 1."""
    skip_views: int | str | Sequence[int | str] | None
    """Views to leave out, counted from 0, such as 3,10-12; or none. The others keep their angles. Default: those that are blank."""
    raw_size: tuple[int, int] | None
    """The size of images in files without a header. As COLUMNS,ROWS. In pixels."""
    raw_type: Literal["uint8", "uint16", "int16", "uint32", "int32", "float32", "float64", "uint16be", "int16be", "uint32be", "int32be", "float32be", "float64be"] | None
    """The pixels of files without a header; little-endian unless the name ends in “be”. Default: uint16."""
    raw_header: int | None
    """How much to skip at the start of each raw file. In bytes. Default: 0."""
    reading: Literal["current", "0.1.0"] | None
    """Read the scan as today, or as an earlier release did, so that its projects give their volumes. Default: current."""
    beam: Literal["cone", "parallel"] | None
    """A cone from a point source, or parallel rays as at a beamline. Default: cone."""
    source_axis: float | None
    """The distance from the source to the rotation axis. In mm."""
    source_detector: float | None
    """The distance from the source to the detector. In mm."""
    pixel: float | tuple[float, float] | None
    """The pitch of the stored pixels, on the detector. As WIDTH[,HEIGHT]. In mm."""
    detector_shape: Literal["flat", "cylinder"] | None
    """A cylinder is curved about the source, and its pixels’ width is measured along the arc. Default: flat."""
    angle_start: float | None
    """The angle of the first view. In degrees. Default: 0."""
    angle_step: float | None
    """Positive when the sample turns anticlockwise, seen from above. In degrees. Default: found in the scan."""
    angles: str | PathLike[str] | ArrayLike | None
    """A text file with an angle in degrees for each view."""
    angles_column: int | str | Sequence[int | str] | None
    """The column of the angle list that holds the angles: its name, or its number from 1. Default: from the heading."""
    helix_pitch: float | None
    """How far the scanner rises for every 360 degrees that the scan goes on; negative if it sinks. In mm. Default: 0."""
    laminography: float | None
    """The angle by which the beam points down; 0 is square to the axis. In degrees. Default: 0."""
    centre: float | Literal["auto"] | None
    """The stored column onto which the axis projects, at the centre row. In pixels. Default: found in the scan."""
    centre_row: float | None
    """The stored row that is level with the source. In pixels. Default: the middle."""
    tilt: float | Literal["auto"] | None
    """The lean of the axis in the image, positive with its top toward higher columns. In degrees. Default: 0."""
    direction: Literal["given", "reversed", "auto"] | None
    """Whether the sample turned as the angles say, or the other way. Default: found in the scan."""
    shifts: str | PathLike[str] | ArrayLike | Literal["none", "auto"] | None
    """A text file of how far each view’s picture has moved, in columns and rows. Auto measures that from the scan. Default: the scanner’s; for mbir, auto where views moved."""
    vectors: str | PathLike[str] | ArrayLike | Literal["none"] | None
    """A text file with 12 numbers a view: source, detector centre, step to the next column, step to the next row. Replaces the distances, angles, centre and tilt. Default: the scanner’s."""
    rings: float | Literal["off", "auto"] | None
    """Remove rings up to this width, counted after binning. In pixels. Default: off."""
    beam_hardening: float | Literal["off", "auto"] | None
    """Flatten cupping: each line integral p becomes p + C p². Default: off."""
    drift: Literal["off", "auto"] | None
    """Scale each view so that its air is equally bright. Default: off."""
    air_region: tuple[int, int, int, int] | None
    """A part of the images that the sample never enters, for measuring the drift. As COLUMN,ROW,COLUMNS,ROWS. In pixels. Default: found in the images."""
    shading: Literal["off", "auto"] | None
    """Even out a beam that fades across the images, by the air around the sample. Default: off."""
    dead_pixels: Literal["off", "auto", "isolated"] | None
    """Replace pixels that are wrong in every view by their neighbours. Isolated spares thin layers and walls, and also fills in whole patches. Default: off."""
    dead_columns: int | str | Sequence[int | str] | None
    """Stored columns to fill in from those beside them, such as 3,10-12; or none. Default: found in the scan."""
    dead_rows: int | str | Sequence[int | str] | None
    """Stored rows to fill in from those beside them, such as 3,10-12; or none. Default: found in the scan."""
    zingers: float | Literal["off", "auto", "isolated"] | None
    """Replace specks that outshine their neighbours by this share of the open beam. Isolated spares those that the views before and after show too. Default: off."""
    delta_beta: float | None
    """The material’s δ/β for Paganin’s phase retrieval; 0 turns it off. Default: 0."""
    energy: float | None
    """The beam’s mean energy, for phase retrieval. In keV."""
    propagation: float | None
    """The distance from the sample to the detector, for phase retrieval. In mm. Default: from the cone’s distances."""
    size: tuple[int, int, int] | None
    """The volume’s columns, rows and slices. As NX,NY,NZ. In voxels. Default: the field of view."""
    voxel: float | None
    """The length of a voxel’s edge. In mm. Default: a pixel at the axis."""
    volume_centre: tuple[float, float, float] | None
    """The point midway between the volume’s outer voxels. As X,Y,Z. In mm. Default: on the axis, in the middle of the field of view."""
    outside: Literal["auto", "coarse", "ends", "none"] | None
    """Model the rest of the sample on a coarse grid, so that the volume gets no bright rim. Default: auto."""
    method: Literal["fdk", "gradient", "cg", "sirt", "os-sart", "mlem", "mbir"] | None
    """FDK is quickest; MBIR gives the best picture from few or noisy views. Default: fdk."""
    filter: Literal["ram-lak", "shepp-logan", "cosine", "hamming", "hann"] | None
    """FDK’s window: Ram-Lak is the sharpest, Hann the smoothest. Default: ram-lak."""
    prior: Literal["none", "quadratic", "huber", "tv", "directional", "auto"] | None
    """Quadratic smooths everything; Huber and total variation keep edges, and directional thin walls too. Auto chooses with the strength, or is Huber if you give that. Default: auto for mbir, quadratic for gradient and cg, else none."""
    strength: float | Literal["auto"] | None
    """The prior’s weight, free of scale. Auto picks the weight that best predicts views that it holds back. Default: auto for mbir, else 1."""
    lambda_: float | None
    """The prior’s raw multiplier, in place of the strength. Default: from the strength."""
    huber_threshold: float | None
    """Where smoothing gives way to keeping edges, in multiples of the value taken from the noise. Default: 1."""
    non_negative: Literal["off", "on"] | bool | None
    """Allow no attenuation below zero. Default: depends on the method."""
    scanner_model: Literal["off", "auto", "on"] | bool | None
    """Let MBIR allow for pixel gains, flicker, wild rays, movement and metal grains. Auto takes only those that the scan shows. Default: auto."""
    detector_blur: float | None
    """Undo the blur of the focal spot and the scintillator: its standard deviation, in stored pixels. In pixels. Default: 0."""
    iterations: int | None
    """Run exactly this many iterations. Default: until converged."""
    subsets: int | None
    """How many groups of views update the image in turn. Default: from the number of views."""
    start: Literal["fdk", "zero"] | None
    """The first image of an iterative method; for MLEM, zero means a constant. Default: fdk where it applies."""
    search: Literal["current", "0.1.0"] | None
    """How an automatic strength is found, and when mbir stops. A project of release 0.1.0 keeps that release’s way. Default: current."""
    projector: Literal["shear", "ray"] | None
    """The fast matched shear-warp pair, or the classic ray-driven and voxel-driven pair. Default: shear."""
    interpolation: Literal["nearest", "linear", "cubic", "auto"] | None
    """Replaces the projector by a slower matched pair that samples each ray in this way. Auto keeps the projector. Default: auto."""
    precision: Literal["float", "mixed", "half"] | None
    """Mixed uses half floats inside the projector; half also stores them, in half the memory. Default: mixed on a GPU, or half to fit; else float."""
    devices: int | str | Sequence[int | str] | Literal["auto"] | None
    """Such as cuda:0,cuda:1 or cpu. A repeated name makes separate logical devices. Default: auto."""
    memory: int | str | None
    """The most memory to use on each device, such as 512M or 8G. Default: what is free."""
    host_memory: int | str | None
    """The most memory for the process to use, such as 512M or 8G. Default: what is free."""
    scratch: str | PathLike[str] | None
    """Where arrays go that do not fit in memory. Default: the system’s."""
    checkpoint: str | PathLike[str] | None
    """A file to save progress in, and to resume from if it is there."""
    checkpoint_seconds: float | None
    """How often to save progress; 0 saves after every iteration. In seconds. Default: 300."""
    output_type: Literal["float32", "uint16", "uint8"] | None
    """Floats hold 1/mm directly; integers share one grey scale, recorded in the file. Default: float32."""
    grey_range: tuple[float, float] | Literal["auto"] | None
    """The values saved as 0 and as the largest integer. Auto takes the volume’s extremes. As BLACK,WHITE. In 1/mm. Default: auto."""
    phantom: Literal["shepp-logan", "pine-cone"] | None
    """The sample to simulate. Default: shepp-logan."""
    detector: tuple[int, int] | None
    """The size of the simulated images. As COLUMNS,ROWS. In pixels. Default: 128,128."""
    views: int | None
    """How many views to simulate. Default: 180."""
    photons: float | None
    """The mean count of a pixel in the open beam; 0 gives no noise. In photons. Default: 0."""
    seed: int | None
    """The same seed gives the same noise. Default: 1."""
