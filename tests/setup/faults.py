"""What happens to scans. Each fault changes a Stack, and says how much larger FDK's error may then be."""

from dataclasses import dataclass, field

import numpy as np
from scans import views


@dataclass
class Stack:
    counts: np.ndarray
    white: float
    random: np.random.Generator
    kind: str = "u2"
    others: dict = field(default_factory=dict)

    def even(self, value, kind="u2"):
        return np.full(self.counts.shape[1:], value, kind)

    def run(self, axis, width):
        """Some neighbouring lines, among the sample's but clear of the axis."""
        count = self.counts.shape[axis]
        first = int(count * self.random.choice([0.25, 0.33, 0.64, 0.7]))
        return slice(first, first + width)

    def places(self):
        """Each pixel's, down and across, from -1 to 1."""
        return np.meshgrid(*(np.linspace(-1, 1, count) for count in self.counts.shape[1:]), indexing="ij")

    def files(self):
        return views(self.counts, self.kind) | self.others


FAULTS = {}


def fault(stage, limit=1.25, *, may_refuse=None, records_beam=False):
    """Faults happen in the order of their stages, and one at a time within a stage.

    One that `records_beam` leaves the open beam's true level in the files.
    """

    def register(function):
        function.stage, function.limit, function.may_refuse = stage, limit, may_refuse
        function.records_beam = records_beam
        FAULTS[function.__name__] = function
        return function

    return register


@fault(0)
def clockwise(s):
    s.counts = np.roll(s.counts[::-1], 1, 0)


@fault(0)
def two_turns(s):
    s.counts = np.concatenate([s.counts, s.counts])


@fault(0)
def repeated_end(s):
    s.counts = np.concatenate([s.counts, s.counts[:1]])


@fault(0, may_refuse="angles")
def shuffled(s):
    s.counts = s.random.permutation(s.counts)


@fault(1)
def flicker(s):
    s.counts = s.counts * s.random.normal(0.9, 0.035, (len(s.counts), 1, 1))


@fault(1)
def fading(s):
    s.counts = s.counts * np.linspace(1, 0.8, len(s.counts))[:, None, None]


@fault(2, 2)
def aborted(s):
    s.counts = s.counts * (np.arange(len(s.counts)) < 0.92 * len(s.counts))[:, None, None]


@fault(2, 2)
def lost_beam(s):
    first = s.random.integers(len(s.counts) // 5, len(s.counts) // 2)
    s.counts[first : first + 3] = s.random.poisson(40, s.counts[:3].shape)


@fault(2, 2)
def torn_frame(s):
    s.counts[len(s.counts) // 3, s.counts.shape[1] // 2 :] = 0


@fault(2, 2)
def sample_out(s):
    first = s.random.integers(len(s.counts) // 5, len(s.counts) // 2)
    s.counts[first : first + 2] = s.white


@fault(3)
def vignetting(s):
    down, across = s.places()
    s.counts = s.counts * (1 - 0.12 * (across - 0.15) ** 2 - 0.08 * down**2)


@fault(3)
def heel(s):
    s.counts = s.counts * (0.92 + 0.08 * s.places()[s.random.integers(2)])


@fault(3, 2)
def modules(s):
    columns = s.counts.shape[2]
    s.counts = s.counts * s.random.normal(0.95, 0.03, 4)[4 * np.arange(columns) // columns]


@fault(3, 2)
def rings(s):
    s.counts = s.counts * s.random.normal(1, 0.01, s.counts.shape[1:])


@fault(4)
def zingers(s):
    s.counts = s.counts + 0.5 * s.white * (s.random.random(s.counts.shape) < 0.002)


@fault(4)
def splashes(s):
    hits = s.random.random(s.counts.shape) < 0.0002
    s.counts = s.counts + 0.6 * s.white * sum(np.roll(hits, (y, x), (1, 2)) for y, x in np.ndindex(2, 3))


@fault(5, 2)
def dead_patch(s):
    s.counts[:, s.run(1, 4), s.run(2, 5)] = s.random.choice([0, 65535])


@fault(5, 2)
def dead_columns(s):
    s.counts[:, :, s.run(2, s.random.integers(1, 5))] = 0


@fault(5, 2)
def weak_columns(s):
    s.counts[:, :, s.run(2, 2)] *= 0.6


@fault(5, 2)
def hot_columns(s):
    s.counts[:, :, s.run(2, 3)] = 65535


@fault(5, 2)
def dead_rows(s):
    s.counts[:, s.run(1, 3)] = 0


@fault(5)
def dead_pixels(s):
    where = s.random.random(s.counts.shape[1:]) < 0.002
    s.counts[:, where] = s.random.choice([0, 65535], where.sum())


@fault(6)
def black_border(s):
    s.counts[:, :, :2] = s.counts[:, :, -2:] = s.counts[:, :2] = 0


@fault(6)
def white_border(s):
    s.counts[:, :, :2] = s.counts[:, :, -1:] = 65535


@fault(6)
def collimator(s):
    s.counts[:, :, :3] *= 0.05
    s.counts[:, :, -3:] *= 0.05


@fault(6)
def grey_border(s):
    s.counts[:, :, :3] *= 0.5


@fault(6)
def dark_corners(s):
    """Outside a round aperture, whose edge is hard or soft."""
    inside = (1.22 - np.hypot(*s.places())) * s.random.choice([60, 6000])
    s.counts = s.counts * (0.005 + 0.995 * (1 + np.tanh(inside / 2)) / 2)


@fault(7, may_refuse="turn")
def sideways(s):
    s.counts = np.rot90(s.counts, axes=(1, 2))


@fault(7)
def sinograms(s):
    s.counts = s.counts.transpose(1, 0, 2)


@fault(8)
def dim_flat(s):
    s.others = {"flat_0.5s/0.tif": s.even(s.white / 2)}


@fault(8)
def bright_flat(s):
    s.counts, s.others = s.counts / 2, {"calibration/flat.tif": s.even(s.white)}


@fault(8)
def gain_map(s):
    s.others = {"gain.tif": s.even(1, "f4")}


@fault(8)
def view_as_flat(s):
    s.others = {"ref_0001.tif": np.clip(s.counts[0], 0, 65535).astype("u2")}


@fault(8, records_beam=True)
def view_among_flats(s):
    view_as_flat(s)
    s.others |= {f"ref_000{index}.tif": s.even(s.white) for index in (2, 3)}


@fault(8, records_beam=True)
def swapped_references(s):
    s.counts, s.others = s.counts + 100, {"dark.tif": s.even(s.white + 100), "flat.tif": s.even(100)}


@fault(8)
def normalised_beside_flat(s):
    s.counts, s.kind, s.others = (
        s.counts / s.white,
        "f4",
        {"flat.tif": s.even(s.white), "dark.tif": s.even(100)},
    )


@fault(8)
def corrected_beside_flat(s):
    s.others = {"flat.tif": s.even(s.white * s.random.normal(0.8, 0.04, s.counts.shape[1:]))}


@fault(8, records_beam=True)
def logarithms(s):
    s.counts, s.kind = -np.log(np.maximum(s.counts, 1) / s.white), "f4"


@fault(8, may_refuse="values")
def integer_logarithms(s):
    s.counts = -np.log(np.maximum(s.counts, 1) / s.white) * 5000


@fault(8, may_refuse="values")
def inverted(s):
    s.counts = 65535 - np.minimum(s.counts, 65535)


@fault(8, may_refuse="drift")
def mixed_types(s):
    s.others = views(s.counts[: len(s.counts) // 2] / s.white, "f4")
