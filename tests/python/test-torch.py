"""PyTorch on the CPU."""

import contextlib
import copy
import io
import runpy
import warnings
from pathlib import Path

import numpy as np
from balls import ALL, GRID, ORBIT, error, line_integrals, need, raises, voxels
from tap_runner import run_tests

import conifer

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRUTH, EXACT = voxels(), line_integrals()
SETTINGS = GRID | ORBIT | {"values": "attenuation", "devices": "cpu"}


def test_tensors_go_in_and_out():
    torch = need("torch")
    projector = conifer.Projector(**ALL, devices="cpu")
    projections = projector.forward(torch.from_numpy(TRUTH))
    assert isinstance(projections, torch.Tensor) and error(projections, EXACT) < 0.03
    volume = conifer.reconstruct(projections, **SETTINGS)
    assert torch.from_dlpack(volume).data_ptr() == np.asarray(volume).ctypes.data
    assert error(conifer.reconstruct(projections.bfloat16(), **SETTINGS), volume.array) < 0.02
    with raises(ValueError, "conifer.torch"):
        projector.adjoint(projections.clone().requires_grad_())
    with raises(TypeError, "float16"):
        projector.adjoint(projections.half())
    with raises(ValueError, "meta"):
        projector.adjoint(projections.to("meta"))


def test_gradients_match_finite_differences():
    torch, layers = need("torch"), need("conifer.torch")
    torch.manual_seed(0)
    projector = conifer.Projector(**ORBIT, detector=(5, 3), views=3, size=(4, 3, 2), voxel=0.5, devices="cpu")
    for function, shape in ((layers.project, (2, 2, 3, 4)), (layers.backproject, (3, 3, 5))):
        values = torch.rand(shape, dtype=torch.float64, requires_grad=True)

        def squared(x, function=function):
            return function(projector, x) ** 2

        assert torch.autograd.gradcheck(squared, values, eps=0.1, atol=1e-4, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(squared, values, eps=0.1, atol=1e-4)


def test_leading_axes_are_a_batch():
    torch, layers = need("torch"), need("conifer.torch")
    layer = copy.deepcopy(layers.Project(conifer.Projector(**ALL, devices="cpu")))
    gains = torch.arange(1.0, 7).view(3, 2, 1, 1, 1).transpose(0, 1)
    assert error(layer(gains * torch.from_numpy(TRUTH)) / gains, np.tile(EXACT, (2, 3, 1, 1, 1))) < 0.03
    assert layer(torch.empty(0, *TRUTH.shape)).shape == (0, *EXACT.shape)
    with raises(ValueError, r"end in \(20, 24, 28\)"):
        layer(torch.zeros(24, 28))
    with raises(TypeError, "ndarray.*Tensor"):
        layer(TRUTH)


def test_denoiser_takes_tensors():
    torch = need("torch")
    volume = conifer.reconstruct(
        EXACT,
        **SETTINGS,
        denoiser=lambda x, _: torch.full_like(x, 0.3, requires_grad=True),
        denoiser_arrays=torch,
        strength=1e6,
        iterations=1,
    )
    assert np.allclose(volume, 0.3, rtol=0.01)


def test_unrolled_example():
    need("torch")
    with contextlib.redirect_stdout(io.StringIO()):
        before, after = runpy.run_path(str(EXAMPLES / "unrolled.py"))["main"]()
    assert after < 0.7 * before, (before, after)


warnings.simplefilter("ignore", conifer.ScanWarning)
run_tests(globals())
