#!/usr/bin/env python3
"""Times the Python package's projector on a GPU from PyTorch, and ASTRA's if that is installed."""

import statistics
import time

import torch

import conifer
import conifer.torch


def standard(n, views=None):
    return {"source_axis": 3 * n, "source_detector": 6 * n, "pixel": 2, "size": (n, n, n), "voxel": 1} | (
        {"detector": (n, n), "views": views} if views else {}
    )


def milliseconds(work, repeats):
    times = []
    for _ in range(repeats + 1):
        torch.cuda.synchronize()
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[1:])


def time_projector(n, repeats):
    projector = conifer.Projector(**standard(n, n))
    x = torch.rand(projector.volume_shape, device="cuda")
    y = projector.forward(x)
    works = {
        "forward": lambda: projector.forward(x),
        "adjoint": lambda: projector.adjoint(y),
        "conifer.torch.project": lambda: conifer.torch.project(projector, x),
    }
    try:
        import astra
    except ImportError:
        pass
    else:
        theirs = astra.create_projector("cuda3d", *conifer.to_astra(projector))
        z, back = torch.empty_like(y), torch.empty_like(x)
        works["ASTRA forward"] = lambda: astra.projector3d.direct_FP(theirs, x, out=z)
        works["ASTRA back"] = lambda: astra.projector3d.direct_BP(theirs, z, out=back)
    for name, work in works.items():
        print(f"N = {n}, {name}: {milliseconds(work, repeats // 3 if 'ASTRA' in name else repeats):.3f} ms")


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    time_projector(512, 12)
    time_projector(8, 600)
