"""Makes SciPy's median filter the prior of mbir. Any function from a volume to a cleaner one will do."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import conifer


def denoise(volume: NDArray[np.float32], noise_per_mm: float) -> NDArray[np.float32]:
    return np.asarray(ndimage.median_filter(volume, size=3))


def main() -> dict[str, float]:
    truth = np.zeros((16, 32, 32), np.float32)
    truth[2:14, 6:26, 8:24] = 0.03
    truth[5:10, 9:15, 12:20] = 0.06

    projector = conifer.Projector(
        detector=(40, 20), views=32, source_axis=100, source_detector=200, pixel=2, size=(32, 32, 16), voxel=1
    )
    scan = projector.forward(truth) + np.random.default_rng(0).normal(0, 0.06, projector.projection_shape)

    settings = projector.geometry
    settings.update({"values": "attenuation", "method": "mbir", "iterations": 6, "strength": 1})
    plugged = conifer.reconstruct(scan, denoiser=denoise, **settings)
    settings["prior"] = "none"
    plain = conifer.reconstruct(scan, **settings)

    errors = {
        name: float(np.linalg.norm(volume.array - truth) / np.linalg.norm(truth))
        for name, volume in (("no prior", plain), ("median filter", plugged))
    }
    print(errors)
    return errors


if __name__ == "__main__":
    main()
