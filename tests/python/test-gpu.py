"""PyTorch, CuPy, JAX and ASTRA on a real card."""

import os
import warnings
from unittest import SkipTest

import numpy as np
from balls import ALL, GRID, ORBIT, error, line_integrals, need, raises, voxels
from tap_runner import run_tests

import conifer

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
TRUTH, EXACT = voxels(), line_integrals()
SETTINGS = GRID | ORBIT | {"values": "attenuation", "devices": "cuda:0"}


def on_card(name):
    try:
        projector = conifer.Projector(**ALL, devices="cuda:0")
    except conifer.InputError as why:
        raise SkipTest(str(why)) from None
    library = need(name)
    if name == "torch" and not library.cuda.is_available():
        raise SkipTest("this PyTorch has no CUDA")
    return library, projector


def test_work_takes_its_turn_on_torchs_stream():
    """The input is written late and spoilt at once, so work that is early or late reads the wrong values."""
    torch, _ = on_card("torch")
    truth = torch.from_numpy(TRUTH).cuda()
    for kind in ("shear", "ray"):
        projector = conifer.Projector(**ALL, projector=kind)
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream(), torch.cuda.Stream()):
            x = torch.zeros(truth.numel() + 1, device="cuda")[1:].view_as(truth)
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(50_000_000)
                x.copy_(truth)
                y = projector.forward(x).clone()
                x.fill_(np.nan)
                assert y.is_cuda and error(y.cpu(), EXACT) < 0.05
    with raises(ValueError, "out is on the host"):
        projector.forward(truth, out=torch.empty(EXACT.shape))


def test_gradients_on_the_card():
    torch, projector = on_card("torch")
    layers = need("conifer.torch")
    x = torch.rand(2, *TRUTH.shape, device="cuda", requires_grad=True)
    direction = torch.rand_like(x)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        layers.project(projector, x).square().sum().backward()
        ahead, behind = (
            layers.project(projector, x + step * direction).square().sum() for step in (0.5, -0.5)
        )
        assert abs((x.grad * direction).sum() / (ahead - behind) - 1) < 2e-3


def test_cupy():
    cupy, projector = on_card("cupy")
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        with stream:
            y = projector.forward(cupy.asarray(TRUTH))
            assert isinstance(y, cupy.ndarray) and error(y.get(), EXACT) < 0.03
    with raises(ValueError, "strides"):
        projector.adjoint(cupy.asfortranarray(y))


def test_jax():
    jax, projector = on_card("jax")
    for device in (jax.devices()[0], jax.devices("cpu")[0]):
        x = jax.device_put(TRUTH, device)
        y, twice = projector.forward(x), projector.forward(2 * x)
        assert isinstance(y, jax.Array) and y.device == device
        assert error(y + 0, EXACT) < 0.03 and error(twice, 2 * EXACT) < 0.03
    with raises(TypeError, "JAX"):
        projector.forward(x, out=y)
    volume = conifer.reconstruct(y, **SETTINGS)
    assert np.array_equal(jax.numpy.from_dlpack(volume), volume)


def test_volumes_and_denoisers_stay_on_the_card():
    for name, put in (
        ("torch", lambda torch, x: torch.from_numpy(x).cuda()),
        ("cupy", lambda cp, x: cp.array(x)),
    ):
        library, _ = on_card(name)
        out, truth = put(library, np.zeros_like(TRUTH)), put(library, TRUTH)
        conifer.reconstruct(put(library, EXACT), **SETTINGS, out=out)
        assert error(np.array(out.tolist()), TRUTH) < 0.12
        # Adding them fails unless both are on the card.
        tell = {"denoiser": lambda x, _, truth=truth: 0 * x + truth, "denoiser_arrays": library}
        assert error(conifer.reconstruct(EXACT, **SETTINGS, **tell, strength=1e6, iterations=1), TRUTH) < 1e-3
    told = conifer.reconstruct(
        EXACT, **SETTINGS, denoiser=lambda x, _: 0 * x + TRUTH, strength=1e6, iterations=1
    )
    assert error(told, TRUTH) < 1e-3


def test_astra_projects_the_same():
    astra, _ = on_card("astra")
    ours = conifer.Projector(**ALL, volume_centre=(0.5, -1, 1), tilt=5, centre=16)
    _, theirs = astra.create_sino3d_gpu(TRUTH, *conifer.to_astra(ours))
    assert error(ours.forward(TRUTH), theirs.swapaxes(0, 1)) < 0.03
    orbit = astra.geom_2vec(astra.create_proj_geom("cone", 2, 2, 26, 36, np.linspace(0, 5, 30), 90, 70))
    grid = astra.create_vol_geom(24, 28, 20)
    _, theirs = astra.create_sino3d_gpu(TRUTH, orbit, grid)
    assert error(conifer.Projector(**conifer.from_astra(orbit, grid))(TRUTH), theirs.swapaxes(0, 1)) < 0.03


warnings.simplefilter("ignore", conifer.ScanWarning)
run_tests(globals())
