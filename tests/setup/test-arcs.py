"""How far a scan turned, and which way, is found from the scan."""

import json
import os
import subprocess
import unittest
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from checked import CLI, SHARED, describe, found_in, small_scan
from random_scans import draw, judge
from samples import LONG, part
from scans import Scan, reconstruct, views, write
from tap_runner import run_tests


def test_any_arc_from_half_a_turn_is_found():
    arcs = [
        {"arc": 277, "is_round": True, "fan": 28, "seed": 715},
        {"arc": 349, "width": 1.4, "fan": 0},
        {"arc": 500, "views": 72, "fan": 0},
    ]
    for changes in arcs:
        scan = small_scan(**changes)
        used = describe(scan)["settings"]
        assert abs(used["angle-step"] * scan.views / scan.arc - 1) < 0.005, (changes, used["angle-step"])
        assert (used["direction"], used["rings"], used["drift"]) == ("given", "off", "off"), changes


def test_a_parallel_scan_near_half_a_turn_is_measured_by_its_seam():
    for arc, changes in (175, {}), (186, {"width": 1.5}), (180, {"is_round": True, "grains": 6, "seed": 5}):
        scan = small_scan(arc=arc, fan=0, rows=12, views=96, **changes)
        step = describe(scan)["settings"]["angle-step"]
        assert abs(step * scan.views - arc) <= 0.4 * abs(arc - 180), (arc, step)


def test_an_arc_under_half_a_turn_needs_its_step():
    info = describe(small_scan(arc=140, fan=0, rows=4))
    assert abs(info["settings"]["angle-step"] * 48 / 140 - 1) < 0.15
    assert "unexplained" in [fault["fault"] for fault in info["diagnosis"]]
    assert "too few to show the step" in str(info)


def test_a_symmetric_sample_keeps_its_half_turn_but_ties_on_an_odd_arc():
    def rods(count, arc):
        scan = small_scan(arc=arc, fan=0, rows=4, views=60, grains=0, is_round=True)
        for angle in 2 * np.pi * np.arange(count) / count:
            scan.balls.append((10 * np.array([np.cos(angle), np.sin(angle), 0]), np.array([2, 2, 99]), 0.05))
        return scan

    assert describe(rods(3, 180))["settings"]["angle-step"] == 3
    assert "symmetric" in [fault["fault"] for fault in describe(rods(6, 240))["diagnosis"]]
    scan = rods(5, 250)
    write("odd", views(scan.counts()))
    outcome = reconstruct(CLI, "odd", scan.distances())
    assert outcome.status == 2 and "angle-step: " in outcome.said and "equally well" in outcome.said, (
        outcome.said
    )
    assert reconstruct(CLI, "odd", [*scan.distances(), "--angle-step", str(250 / 60)]).status == 0


def test_a_wide_sample_whose_rays_recur_is_not_blamed_on_its_angles():
    scan = small_scan(width=2, views=64, photons=0, seed=5141)
    write("wide", views(scan.counts()))
    write("negative", views(65535 - scan.counts()))
    assert reconstruct(CLI, "wide", scan.distances()).status == 0
    outcome = reconstruct(CLI, "negative", scan.distances())
    assert outcome.status == 2 and "values: " in outcome.said, outcome.said


def test_a_whole_parallel_turn_in_one_sinogram():
    scan = Scan(columns=96, rows=1, views=120, fan=0, tilt=0, photons=20000)
    sinogram = scan.counts()[:, 0]
    sinogram[:, 30] *= 0.7
    tifffile.imwrite("sinogram.tif", sinogram.astype("u2"))
    command = [CLI, "info", "sinogram.tif", *scan.distances(), "--json"]
    settings = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["settings"]
    assert (settings["layout"], settings["angle-step"], settings["dead-columns"]) == ("sinograms", 3, "30")
    assert abs(settings["centre"] - scan.centre) < 0.1


def measured_views(name):
    folder = Path(os.environ.get("CONIFER_TEST_DATA", SHARED), "scans", name)
    if not folder.is_dir():
        raise unittest.SkipTest("the measured scans are absent")
    return np.array([tifffile.imread(path) for path in sorted(folder.glob("*.tif"))])


def test_the_rays_show_the_arc_of_a_measured_fuse_whose_beam_hardens():
    turn = measured_views("glass_fuse")
    for count in (125, 140):
        write(f"fuse{count}", views(turn[:count]))
        distances = ["--source-axis", "70", "--source-detector", "112", "--pixel", "0.044"]
        outcome = reconstruct(CLI, f"fuse{count}", distances)
        assert outcome.status == 0 and abs(float(outcome.found()["angle-step"]) - 1.6) < 0.02, outcome.said


def test_few_beads_in_a_round_body_show_the_arc():
    turn = measured_views("beads")
    for name, images in {"short": turn[:72], "twice": np.concatenate([turn, turn])}.items():
        write(name, views(images))
        outcome = reconstruct(
            CLI, name, ["--source-axis", "300", "--source-detector", "750", "--pixel", "1.3"]
        )
        assert outcome.status == 0 and outcome.found()["angle-step"] == "3", outcome.said


def test_what_turns_within_a_round_body_shows_the_direction():
    verdict, ratio, outcome = judge(CLI, replace(draw(93020)[1], sample="grains"), ["clockwise"])
    assert verdict == "right", (ratio, outcome.said)


def test_a_round_body_does_not_hide_how_a_limited_angle_lies():
    verdict, ratio, outcome = judge(CLI, draw(1000214)[1], ["sideways"])
    assert verdict == "right" and ratio < 1.25, (ratio, outcome.said)


def test_a_few_views_more_or_fewer_than_a_turn():
    for count in 118, 123:
        scan = small_scan(views=count, arc=3 * count, rows=12, grains=30, is_round=True, photons=1000)
        assert abs(describe(scan)["settings"]["angle-step"] - 3) < 0.01, count


def test_the_centre_does_not_make_up_for_the_step_of_a_speck():
    scan = replace(draw(2101475)[1], rows=32)
    found = found_in(describe(scan))
    assert abs(float(found["angle-step"]) / scan.orbit.step - 1) < 0.005, found


def test_the_moments_show_an_arc_that_rays_and_trials_do_not():
    """A speck, whose centre makes up for the step; a board whose ends are face on."""
    for seed in 1100084, 3001818:
        scan = draw(seed)[1]
        assert abs(describe(scan)["settings"]["angle-step"] / scan.orbit.step - 1) < 0.01, seed


def test_the_moments_place_the_last_view_of_half_a_turn():
    """So many views mostly end on 180 degrees, but these stop one step short."""
    scan = replace(draw(2100873)[1], rows=24, views=101)
    assert describe(scan)["settings"]["angle-step"] == 180 / 101


def test_a_whole_parallel_turn_of_a_nearly_round_body_is_no_half_turn():
    scan = draw(3003410)[1]
    assert describe(scan)["settings"]["angle-step"] == 360 / scan.views


def test_views_on_the_way_back_to_the_start_are_left_out():
    scan = small_scan(rows=8, views=90, fan=0, arc=180)
    half = scan.counts()
    found = found_in(describe(scan, np.concatenate([half, half[[45, 0]]])))
    assert (found.get("skip-views"), found.get("angle-step")) == ("90-91", "2"), found


def test_half_a_turn_of_a_region_of_interest_keeps_its_flats_and_shows_its_axis():
    random = np.random.default_rng(2)
    places = random.uniform(-1, 1, (500, 3)) * [48.75, 48.75, 8]
    scan = small_scan(rows=12, views=90, fan=0, arc=180)
    scan.balls = [part([2, 1, 0], [75, 65, LONG], 0.01)]
    scan.balls += [part(place, random.uniform(1.5, 4), random.choice([-0.007, 0.005])) for place in places]
    flat = np.full((scan.rows, scan.columns), scan.white, "u2")
    write("core", views(scan.counts()) | {"flat_0.tif": flat, "flat_1.tif": flat})
    outcome = reconstruct(CLI, "core", scan.distances())
    assert outcome.status == 0 and set(outcome.found()) == {"centre"}, outcome.said
    assert abs(float(outcome.found()["centre"]) - scan.centre) < 0.2, outcome.said


def test_four_rods_on_an_offset_detector_do_not_make_two_turns():
    scan = small_scan(rows=8, views=96, fan=0, offset=-19)
    rods = [part([x, y, 0], [11, 11, LONG], 0.02) for x, y in [(14, 0), (0, 14), (-14, 0), (0, -14)]]
    scan.balls = [*rods, part([3, 2, 0], 2, 0.05)]
    assert describe(scan)["settings"]["angle-step"] == scan.orbit.step


def test_two_turns_of_a_cable_are_no_short_arc():
    scan = draw(1800249)[1]
    step = describe(scan, np.concatenate([scan.counts()] * 2))["settings"]["angle-step"]
    assert abs(step / scan.orbit.step - 1) < 1e-3, step


def test_a_wrong_grey_scale_does_not_shorten_an_arc_that_rays_and_moments_agree_on():
    scan = Scan(100, 100, 100, 200, sample="rod", photons=3000, seed=3)
    info = describe(scan, 65535 - scan.counts(), "--values", "attenuation")
    assert abs(info["settings"]["angle-step"] - 2) < 0.03, found_in(info)


run_tests(globals())
