"""Balls, rods, tubes and pins show little but their outline, and must not pass for something else."""

import numpy as np
from checked import CLI, describe, found_in, small_scan
from random_scans import draw, judge
from samples import part, tube
from scans import reconstruct, views, write
from tap_runner import run_tests


def scan_of(parts, **changes):
    scan = small_scan(**{"columns": 64, "rows": 24, "views": 60} | changes)
    scan.balls = parts
    return scan


def assert_only_its_axis(scan):
    info = describe(scan)
    assert set(found_in(info)) <= {"centre", "tilt"}, found_in(info)
    assert abs(info["settings"]["centre"] - scan.centre) < 0.1, found_in(info)
    assert "unexplained" not in [fault["fault"] for fault in info["diagnosis"]]


def test_views_that_only_rounding_parts_are_in_order():
    assert_only_its_axis(scan_of([part([0, 0, 0], 9.6, 0.03)], photons=0))
    assert_only_its_axis(scan_of([part([0, 0, 0], 22.4, 0.03)], photons=0, rows=56, offset=3.7, fan=12))
    assert_only_its_axis(scan_of(tube([0, 0, 0], 22.4, 3, 0.08), photons=0))


def test_a_leaning_tube_is_no_stack_of_sinograms():
    scan = scan_of(tube([0, 0, 0], 22.4, 3, 0.08), rows=80, views=180, fan=0, offset=-3.06, tilt=-0.3)
    assert "layout" not in found_in(describe(scan))


def test_air_without_noise_beside_a_thin_wall_is_no_border():
    parts = [*tube([0, 0, 0], 25.2, 2, 0.06), part([-4.7, -1, 3], [7.5, 5, 8.5], 0.03)]
    assert_only_its_axis(scan_of(parts, columns=72, fan=0, arc=180, offset=3.85, photons=0))


def test_the_wobble_of_a_round_body_shows_the_arc():
    for parts, changes in [
        ([part([-0.8, 0.1, 0], 9.6, 0.03)], {"arc": 215, "fan": 18, "photons": 0}),
        ([part([0, 2.4, 0], 9.6, 0.03)], {"arc": 180, "fan": 0}),
        (tube([0.5, 0.1, 0], 22.4, 3, 0.08), {"views": 90}),
    ]:
        scan = scan_of(parts, **changes)
        step = describe(scan)["settings"]["angle-step"]
        assert abs(step / scan.orbit.step - 1) < 0.03, (changes, step)


def test_half_a_turn_of_pins_that_mirror_each_other_is_no_whole_turn():
    pins = [(-11.26, -14.88, 2.5), (-14.98, -13.1, 1.7), (13.68, -13.39, 2.95)]
    parts = [part([x, y, 0], [radius, radius, 1e4], 0.1) for x, y, radius in pins]
    scan = scan_of(parts, columns=66, views=90, fan=0, arc=180, offset=1.06, photons=3000)
    assert abs(describe(scan)["settings"]["angle-step"] / 2 - 1) < 0.015


def assert_right(*seeds):
    for seed in seeds:
        verdict, ratio, outcome = judge(CLI, draw(seed, is_plain=True)[1], [])
        assert verdict == "right", (seed, ratio, outcome.said)


def test_a_tube_on_an_offset_detector_is_no_uneven_beam_and_its_wall_no_axis():
    assert_right(10003, 10210)


def test_a_stack_of_discs_beside_the_axis_is_explained():
    assert_right(11362)


def test_half_a_turn_keeps_its_tilt_when_its_last_view_is_placed():
    assert_right(10135)


def test_the_turning_point_of_a_wobble_is_no_standstill():
    assert_right(20118)


def test_a_whole_turn_is_given_its_own_axis_before_an_odd_arc_wins():
    assert_right(20388)


def test_a_whole_parallel_turn_of_discs_is_no_half_turn():
    assert_right(21202)


def test_the_moments_place_the_last_view_of_a_pin_that_starts_at_its_turning_point():
    assert_right(12083)


def test_plain_samples_that_lie_sideways_or_have_a_view_for_a_flat():
    for seed, faults in [(1300091, ["sideways"]), (20164, ["view_as_flat"])]:
        verdict, ratio, outcome = judge(CLI, draw(seed, is_plain=True)[1], faults)
        assert verdict == "right", (seed, ratio, outcome.said)


def test_scaled_logarithms_within_a_round_aperture_are_refused():
    verdict, _, outcome = judge(CLI, draw(1200214)[1], ["dark_corners", "integer_logarithms"])
    assert verdict == "refused" and "values" in outcome.said, outcome.said


def test_the_wobble_of_a_rod_rules_out_a_whole_turn():
    scan = scan_of([part([-0.4, -2.9, 0], [22.4, 22.4, 1e4], 0.02)], views=90, arc=215, fan=18, photons=30000)
    assert abs(describe(scan)["settings"]["angle-step"] / scan.orbit.step - 1) < 0.03


def test_the_pores_of_a_tall_cable_show_its_sinograms():
    verdict, ratio, outcome = judge(CLI, draw(1100167)[1], ["sinograms"])
    assert verdict == "right", (ratio, outcome.said)


def test_the_air_in_line_integrals_of_a_tube_is_no_black_border():
    scan = scan_of(tube([0.4, -0.1, 0], 32.55, 3, 0.08), columns=93, views=72, fan=0, arc=180, offset=-3.08)
    scan.rows, scan.tilt, scan.photons = 27, 0.34, 30000
    write("logs", views(-np.log(scan.counts() / scan.white), "f4"))
    assert reconstruct(CLI, "logs", scan.distances()).found().get("values") == "attenuation"


def test_what_a_plain_sample_says_against_its_true_arc_is_outvoted():
    """The beats of a ball's rim; a dense insert that turns back as the turn closes."""
    for seed in 1700043, 1700100:
        scan = draw(seed, is_plain=True)[1]
        assert abs(describe(scan)["settings"]["angle-step"] / scan.orbit.step - 1) < 1e-3, seed


def test_blurred_noise_does_not_hide_half_a_turn_of_a_ball():
    scan = draw(2700222, is_plain=True, is_lifelike=True)[1]
    assert abs(describe(scan)["settings"]["angle-step"] / scan.orbit.step - 1) < 1e-3


run_tests(globals())
