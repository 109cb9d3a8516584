"""The network. It works on cubes of 2 x 2 x 2 voxels, which makes it eight times cheaper for its reach."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

PAIRS = 3
# Of convolutions, each of which sees one cube further.
_DEPTH = 2 * PAIRS + 2
# Values are about 1, and the changes to them far smaller.
CHANGE_UNIT = 0.125
_THINNEST_FOLDED = 8
_CUBES_AT_ONCE = {"cuda": 2**23, "cpu": 2**19}


def _has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and int(torch.cuda.get_device_capability(device)[0]) >= 8


class Network(nn.Module):
    """From [batch, 2, page, row, column], a first image and the detail that it lacks, to a better image."""

    def __init__(self, shape: Sequence[int], width: int) -> None:
        super().__init__()
        self.cube = [2 if side >= _THINNEST_FOLDED else 1 for side in shape]
        kernel = [3 if side > 1 else 1 for side in shape]

        def layer(inputs: int, outputs: int) -> nn.Module:
            return nn.Conv3d(inputs, outputs, kernel, padding=[side // 2 for side in kernel])

        self.first = layer(2 * math.prod(self.cube), width)
        self.pairs = nn.ModuleList(
            nn.Sequential(nn.ReLU(), layer(width, width), nn.ReLU(inplace=True), layer(width, width))
            for _ in range(PAIRS)
        )
        self.last = layer(width, math.prod(self.cube))
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)  # so that it starts from the first image

    def forward(self, inputs: Tensor) -> Tensor:
        """Each side must be whole cubes."""
        batch, _, *shape = inputs.shape
        (i, j, k), (d, h, w) = self.cube, [side // n for side, n in zip(shape, self.cube, strict=True)]
        is_fast = _has_bfloat16(inputs.device)
        x = inputs.reshape(batch, 2, d, i, h, j, w, k).permute(0, 2, 4, 6, 1, 3, 5, 7)
        x = (
            x.reshape(batch, d, h, w, -1)
            .to(torch.bfloat16 if is_fast else torch.float32)
            .permute(0, 4, 1, 2, 3)
        )
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=is_fast):
            x = self.first(x)
            for pair in self.pairs:
                x = x + pair(x)
            x = self.last(x)
        change = x.reshape(batch, i, j, k, d, h, w).permute(0, 4, 1, 5, 2, 6, 3).reshape(batch, *shape)
        return inputs[:, 0].float().add(change, alpha=CHANGE_UNIT)

    def _apply_whole(self, inputs: Tensor, offset: int) -> Tensor:
        """In slabs that overlap by its reach. The offset moves the cubes by a voxel."""
        shape = inputs.shape[1:]
        before = [offset % n for n in self.cube]
        ends = [(lead, -(lead + side) % n) for lead, side, n in zip(before, shape, self.cube, strict=True)]
        padded = nn.functional.pad(inputs, [count for pair in ends[::-1] for count in pair])[None]
        _, _, pages, rows, columns = padded.shape
        reach = _DEPTH * self.cube[0]
        step = 2 * max(4 * _CUBES_AT_ONCE[inputs.device.type] // (rows * columns), reach)
        result = torch.empty((pages, rows, columns), device=inputs.device)
        for first in range(0, pages, step):
            low = max(first - reach, 0)
            slab = self(padded[:, :, low : first + step + reach])[0]
            result[first : first + step] = slab[first - low :][:step]
        return result[tuple(slice(lead, lead + side) for lead, side in zip(before, shape, strict=True))]

    @torch.no_grad()
    def denoise(self, inputs: Tensor, way: int = 0) -> Tensor:
        """Of [2, page, row, column]. Each of eight ways mirrors and moves that, and errs differently."""
        axes = [axis for bit, axis in enumerate((-1, -2, -3)) if way >> bit & 1]
        return self._apply_whole(inputs.flip(axes), offset=way.bit_count() % 2).flip(axes)
