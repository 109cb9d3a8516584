"""Given only the distances, a scan comes out right or is refused with the cause."""

import json
import os
import subprocess
import unittest
from dataclasses import replace
from pathlib import Path

import numpy as np
from checked import CLI, SCAN, SHARED, counts, describe, found_in, run, small_scan
from faults import FAULTS, Stack
from random_scans import draw, judge
from samples import LONG, part
from scans import Scan, reconstruct, views, write
from tap_runner import run_tests


def spoiled(*names):
    stack = Stack(counts().copy(), SCAN.white, np.random.default_rng(1))
    for name in names:
        FAULTS[name](stack)
    return stack.files()


def assert_right(*names, finds):
    verdict, ratio, outcome = judge(CLI, SCAN, names, counts())
    assert verdict == "right", (names, ratio, outcome.said)
    assert set(outcome.found()) == {"centre", "tilt", *finds.split()}, (names, outcome.found())


def assert_refused(files, setting, cause):
    outcome = run(files)
    assert outcome.status == 2, outcome.said
    assert f"{setting}: " in outcome.said and cause in outcome.said, outcome.said
    assert not list(Path().glob("*-volume.tif"))


def test_a_clean_scan_gets_only_its_axis():
    assert_right(finds="")


def test_a_centred_clean_scan_does_not_change():
    files = views(Scan(64, 32, 64, offset=0, tilt=0, photons=5000, fan=24).counts())
    checked, unchecked = run(files), run(files, "--self-check", "off")
    assert checked.found() == {} and checked.report["warnings"] == []
    assert np.array_equal(checked.volume, unchecked.volume)


def test_order_and_orientation():
    assert_right("clockwise", "flicker", "dead_columns", finds="direction drift dead-columns")
    assert_right("two_turns", "zingers", "black_border", finds="angle-step zingers crop")
    assert_right("repeated_end", "sideways", "dim_flat", finds="angle-step turn flat-exposure")
    assert_right("rings", "sinograms", finds="layout rings")


def test_flats_and_darks():
    assert_right("aborted", "hot_columns", "bright_flat", finds="skip-views dead-columns flat-exposure")
    assert_right("zingers", "bright_flat", finds="zingers flat-exposure")
    assert_right("lost_beam", "gain_map", finds="skip-views flat-exposure")
    assert_right("view_as_flat", finds="skip-flats")
    assert_right("dead_rows", "view_among_flats", finds="dead-rows skip-flats")
    assert_right("weak_columns", "swapped_references", finds="dead-columns references")
    assert_right("dead_pixels", "white_border", "normalised_beside_flat", finds="dead-pixels crop references")


def test_uneven_light_and_damaged_frames():
    assert_right("torn_frame", "vignetting", "splashes", finds="skip-views shading zingers")
    assert_right("sample_out", "dead_patch", "dark_corners", finds="skip-views dead-pixels")
    assert_right("modules", "sideways", finds="shading turn")
    assert_right("grey_border", "corrected_beside_flat", finds="crop references")


def test_a_view_that_is_called_a_dark_is_left_out():
    files = views(counts())
    outcome = run(files | {"dark.tif": next(iter(files.values()))})
    assert np.array_equal(outcome.volume, run(files).volume), outcome.said


def test_values():
    assert_right("fading", "logarithms", finds="values drift")
    assert_right("inverted", finds="values")


def test_two_types_of_number():
    files = spoiled("mixed_types")
    assert_refused(files, "drift", "another type of number")
    clean = run(spoiled()).volume
    assert np.linalg.norm(run(files, "--drift", "auto").volume - clean) < 0.05 * np.linalg.norm(clean)
    same_scale = views(counts()) | views(np.round(counts()[:20]), "f4")
    assert np.array_equal(run(same_scale).volume, clean)


def test_refusals_name_the_cause():
    assert_refused(spoiled("shuffled"), "angles", "out of order")
    assert_refused(spoiled("clockwise", "sideways"), "turn", "which of its ends is the top")
    assert_refused(spoiled("integer_logarithms"), "values", "unknown factor")
    holes = np.random.default_rng(1).random(counts().shape) < 0.6
    assert_refused(views(np.where(holes, 0, counts())), "values", "most of the scan would be made up")
    dark = {"dark.tif": np.full(counts().shape[1:], 100, "u2")}
    assert_refused(views(np.where(holes, 90, counts())) | dark, "values", "most of the scan would be made up")
    assert run(spoiled("shuffled"), "--self-check", "off").report["misfit"] > 0.1


def test_a_sample_that_did_not_turn_is_refused():
    stuck = replace(SCAN, sample="foam", photons=0, seed=3).counts()[[0] * SCAN.views]
    assert_refused(views(np.random.default_rng(1).poisson(stuck)), "angles", "does not seem to have turned")


def test_hard_scans_are_no_faults():
    hard = [
        {"arc": 220},
        {"photons": 60},
        {"views": 16},
        {"views": 9},
        {"width": 1.6},
        {"arc": 130},
        {"fan": 0, "arc": 180},
    ]
    for changes in hard:
        scan = Scan(**{"columns": 56, "rows": 24, "views": 60, "photons": 20000, "tilt": 0} | changes)
        verdict, ratio, outcome = judge(CLI, scan, [])
        assert verdict == "right", (changes, ratio, outcome.said)
    assert "mirror image" in outcome.said


def test_a_typed_value_stays_and_is_doubted_on_every_run():
    outcome = run(spoiled("zingers"), "--centre", "30", "--zingers", "off")
    assert (outcome.report["settings"]["centre"], outcome.report["settings"]["zingers"]) == (30, "off")
    advice = {fault["setting"]: fault["value"] for fault in outcome.report["diagnosis"]}
    assert abs(float(advice["centre"]) - SCAN.centre) < 0.1 and advice["zingers"] == "isolated"
    again = reconstruct(CLI, "scan0-volume.conifer", [])
    assert again.report["diagnosis"] == outcome.report["diagnosis"]
    assert np.array_equal(again.volume, outcome.volume)


def test_a_project_repeats_what_was_found_and_a_cap_changes_nothing():
    first = run(spoiled("flicker", "zingers", "dead_pixels", "sinograms"))
    again = reconstruct(CLI, "scan0-volume.conifer", [])
    capped = reconstruct(CLI, "scan0", [*SCAN.distances(), "--host-memory", "100M", "--memory", "1M"])
    assert again.found() == capped.found() == first.found()
    assert np.array_equal(again.volume, first.volume)
    assert np.allclose(capped.volume, first.volume, atol=1e-5)
    assert first.report["misfit"] < 0.05


def test_a_beam_that_fades_by_half_is_evened_out():
    down, across = Stack(counts(), SCAN.white, None).places()
    faded = run(views(counts() / (1 + 0.25 * ((across - 0.2) ** 2 + down**2 / 2)) ** 2))
    clean = run(views(counts())).volume
    assert np.linalg.norm(faded.volume - clean) < 0.02 * np.linalg.norm(clean), faded.said


def test_views_in_any_order_are_right_with_their_angles():
    scan = replace(SCAN, sample="screw")
    order = np.random.default_rng(1).permutation(scan.views)
    np.savetxt("angles.txt", order * scan.orbit.step)
    mixed, plain = run(views(scan.counts()[order]), "--angles", "angles.txt"), run(views(scan.counts()))
    assert np.linalg.norm(mixed.volume - plain.volume) < 0.05 * np.linalg.norm(plain.volume)


def test_measured_scans_need_only_their_distances():
    """The centres and steps are those of each scan's notes."""
    scans = Path(os.environ.get("CONIFER_TEST_DATA", SHARED), "scans")
    if not scans.is_dir():
        raise unittest.SkipTest("the measured scans are absent")
    for path, distances, centre, step, faults in [
        ("beads", (300, 750, 1.3), 49.25, 3, "tilt"),
        ("printed_cylinder", (308.7, 457.7, 0.7405), 85.9, -1, "tilt direction rings"),
        (
            "htc2022_acrylic_disc/htc2022_ta_sinogram.tif",
            (410.66, 553.74, 0.2),
            279.5,
            -0.5,
            "layout values direction",
        ),
        ("glass_fuse", (70, 112, 0.044), 60.6, 1.6, "angle-step rings"),
        ("neutron_beads", None, 119.25, 0.96, "zingers rings"),
        ("tooth_dxchange/tooth.h5", None, 295.8, 180 / 181, ""),
    ]:
        flags = [
            f"--{k}={v}"
            for k, v in zip(("source-axis", "source-detector", "pixel"), distances or (), strict=False)
        ]
        command = [CLI, "info", scans / path, *(flags or ["--beam=parallel"]), "--json"]
        info = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        used = info["settings"]
        assert abs(used["centre"] - centre) < 0.3, (path, used["centre"])
        assert abs(used["angle-step"] * (-1 if used["direction"] == "reversed" else 1) - step) < 1e-4, path
        assert set(faults.split()) <= {finding["setting"] for finding in info["findings"]}, (
            path,
            info["findings"],
        )
        faults = [fault["fault"] for fault in info["diagnosis"]]
        assert "unexplained" not in faults, path
        assert "handedness" in faults or path != "glass_fuse", "its fan is only 3 degrees wide"


def test_air_that_ribs_pass_through_shows_the_exposure():
    scan = small_scan(width=0.5, seed=3, fan=0, arc=180)
    for x, y in [(19, 8), (-17, 12)]:
        scan.balls.append((np.array([x, y, 0]), np.array([1.5, 1.5, 99]), 0.1))
    flat = {"flat.tif": np.full((scan.rows, scan.columns), scan.white, "u2")}
    write("ribs", views(scan.counts() / 2) | flat)
    assert abs(float(reconstruct(CLI, "ribs", scan.distances()).found()["flat-exposure"]) - 2) < 0.02


def test_air_narrower_than_a_tile_shows_the_white_level_the_exposure_and_the_drift():
    scan = small_scan(width=1.05, offset=0, is_round=True, seed=3, views=32)
    clean = scan.counts()
    assert abs(describe(scan, clean)["settings"]["white-level"] / scan.white - 1) < 0.01
    for name in "bright_flat", "flicker":
        verdict, ratio, outcome = judge(CLI, scan, [name], clean)
        assert verdict == "right", (name, ratio, outcome.said)


def test_info_agrees_with_the_run_on_a_scan_that_drifts():
    """A round body that sinks upsets the slices' mass, and passes for a short arc about a row."""
    scan = Scan(40, 40, 40, offset=0, tilt=0, photons=20000, width=0.7, is_round=True, seed=6)
    sinking = np.fft.rfftfreq(scan.rows) * np.linspace(-3, 3, scan.views)[:, None]
    spectra = np.fft.rfft(scan.counts(), axis=1) * np.exp(2j * np.pi * sinking)[..., None]
    info = describe(scan, np.fft.irfft(spectra, axis=1))
    assert "shifts" in found_in(info)
    assert "unexplained" not in [fault["fault"] for fault in info["diagnosis"]]


def test_random_scans_are_never_wrong():
    for seed in range(2, 6):
        _, scan, names = draw(seed)
        verdict, ratio, outcome = judge(CLI, scan, names)
        may_refuse = any(FAULTS[name].may_refuse for name in names)
        assert verdict == "right" or (verdict == "refused" and may_refuse), (seed, ratio, outcome.said)


def test_samples_that_fill_the_picture():
    """A grey border behind powder; a flat of ones where the air comes and goes; sinograms of a rock."""
    for seed, name in (3000138, "grey_border"), (3001879, "gain_map"), (3000043, "sinograms"):
        verdict, ratio, outcome = judge(CLI, replace(draw(seed)[1], rows=32, views=72), [name])
        assert verdict == "right", (name, ratio, outcome.said)


def test_faults_that_hide_each_other():
    """A false flat of a sideways scan; weak columns beside the sample's edge; sinograms with no air; few,
    flickering sinograms of a round body; a false flat of a wide sample; a bright flat where only some views
    have air; a hot pixel on the sample's edge; sinograms that fade; hot columns just within a round
    sample's edge."""
    for seed, names in {
        414: "sideways view_as_flat",
        443: "weak_columns collimator gain_map",
        474: "dead_columns collimator sinograms",
        295: "flicker aborted sinograms",
        5003: "hot_columns view_as_flat",
        71001: "bright_flat",
        71005: "dead_pixels dim_flat",
        82027: "fading sinograms",
        93175: "hot_columns",
    }.items():
        verdict, ratio, outcome = judge(CLI, replace(draw(seed)[1], sample="grains"), names.split())
        assert verdict == "right", (seed, ratio, outcome.said)


def test_a_view_of_a_round_sample_is_no_flat():
    verdict, ratio, outcome = judge(CLI, replace(draw(910506)[1], rows=24), ["view_as_flat"])
    assert verdict == "right" and outcome.found()["skip-flats"] == "0", (ratio, outcome.said)


def test_half_a_weak_column():
    scan = small_scan(rows=32, seed=2)
    weak = scan.counts()
    weak[:, 16:, 15] *= 0.7
    assert "rings" in found_in(describe(scan, weak))


def test_a_slab_that_leaves_air_in_only_some_views():
    scan = small_scan(offset=0)
    scan.balls[0] = part([0, 0, 0], [40, 14, LONG], 0.015)
    assert abs(describe(scan)["settings"]["white-level"] / scan.white - 1) < 0.01


def test_aligning_a_speck_does_not_hide_that_its_views_are_shuffled():
    _, _, outcome = judge(CLI, replace(SCAN, sample="speck"), ["shuffled"])
    assert outcome.status == 2 and "angles: " in outcome.said, outcome.said


def test_a_round_sample_in_noise_shows_how_its_images_lie():
    for seed, name in {2110065: "sinograms", 2110190: "sideways"}.items():
        verdict, ratio, outcome = judge(CLI, draw(seed)[1], [name])
        assert verdict == "right", (seed, ratio, outcome.said)


def test_a_faint_sample_in_an_uneven_beam_needs_no_flats():
    scan = small_scan(rows=24, width=0.6, photons=0)
    stack = Stack(scan.white * (scan.counts() / scan.white) ** 0.03, scan.white, np.random.default_rng(1))
    FAULTS["vignetting"](stack)
    assert set(found_in(describe(scan, stack.counts))) == {"centre", "shading"}


def test_a_column_that_is_dead_in_the_flats_too_is_found_and_is_no_edge():
    scan = small_scan(sample="rock", fan=10, width=0.7)
    random = np.random.default_rng(1)
    frames = np.concatenate([scan.counts(), np.full((1, scan.rows, scan.columns), scan.white)]) + 100
    frames[:, :, 12] = 100
    dark = np.uint16(random.normal(100, 2, frames.shape[1:]))
    write("dead", views(frames[:-1]) | {"flat.tif": np.uint16(frames[-1]), "dark.tif": dark})
    found = reconstruct(CLI, "dead", scan.distances()).found()
    assert found.get("dead-columns") == "12" and "flat-exposure" not in found, found


def test_a_wide_board_shows_its_air_edge_on():
    verdict, ratio, outcome = judge(CLI, replace(draw(5200226)[1], views=80), ["bright_flat"])
    assert verdict == "right", (ratio, outcome.said)


def test_a_dense_screw_does_not_hide_the_edge_of_a_blade():
    verdict, ratio, outcome = judge(CLI, draw(6000117)[1], ["collimator"])
    assert verdict == "right", (ratio, outcome.said)


def test_the_negative_of_a_wide_rock_is_no_hollow_sample():
    _, _, outcome = judge(CLI, replace(draw(1100309)[1], rows=24), ["zingers", "inverted"])
    assert outcome.status == 2 and "values: " in outcome.said, outcome.said


run_tests(globals())
