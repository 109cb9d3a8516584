"""Cameras with counts of their own or a round field, and stages that stall, jump or run unevenly."""

import numpy as np
from checked import CLI, SCAN, counts, describe, distance, found_in, run, small_scan
from random_scans import draw, judge
from samples import part, tube
from scans import reconstruct, views, write
from tap_runner import run_tests


def test_counts_that_start_from_another_number():
    clean = run(views(counts()))
    for files, flags, level in [
        (views(counts() - 32768, "i2"), [], "-32768"),
        (views(4095 - counts() / 16), ["--values", "inverted"], "4095"),
        (views(counts() + 6000), ["--dark-level", "6000"], None),
    ]:
        outcome = run(files, *flags)
        assert outcome.status == 0 and outcome.found().get("dark-level") == level, outcome.said
        assert distance(outcome, clean) < 0.01, (level, distance(outcome, clean))


def test_inverted_counts_of_fewer_bits_are_refused_until_they_are_declared():
    outcome = run(views(16383 - counts() / 4))
    assert outcome.status == 2 and "inverted" in outcome.said, outcome.said


def test_the_noise_tells_the_grey_scale_of_floats():
    share = counts() / SCAN.white
    inverted = run(views(1 - share, "f4"))
    assert inverted.found().get("values") == "inverted", inverted.said
    assert distance(inverted, run(views(counts()))) < 0.01
    for floats in (np.log(counts()), 1.3 - share):
        outcome = run(views(floats, "f4"))
        assert outcome.status == 2 and "noise" in outcome.said, outcome.said


def test_line_integrals_are_no_inverted_counts_where_the_beam_was_dim_at_the_sides():
    beam = 1e6 * np.exp(-3 * np.linspace(-1, 1, SCAN.columns) ** 2)
    noisy = np.random.default_rng(1).poisson(beam * np.exp(-0.3 * SCAN.orbit.line_integrals(SCAN.balls)))
    outcome = run(views(-np.log(noisy / beam), "f4"))
    assert outcome.status == 0 and outcome.found()["values"] == "attenuation", outcome.said


def test_a_camera_that_leans_steeply():
    for sample, changes in [("foam", {"tilt": 17}), ("powder", {"tilt": -9, "fan": 0, "arc": 180})]:
        scan = small_scan(sample=sample, columns=72, rows=56, views=64, width=0.7, **changes)
        settings = describe(scan)["settings"]
        assert abs(settings["tilt"] - scan.tilt) < 0.3, settings
        assert abs(settings["centre"] - scan.centre) < 0.2, settings


def test_splashes_behind_the_sample_in_a_sideways_scan():
    spoiled = counts().copy()
    spoiled[::7, 2:4, 1:4] += 0.6 * SCAN.white
    spoiled[3::7, 14:16, 30:33] += 0.5 * SCAN.white
    clean, mended = (run(views(np.rot90(stack, axes=(1, 2)))) for stack in (counts(), spoiled))
    assert distance(mended, clean) < 0.02, distance(mended, clean)


def test_a_dark_level_is_not_taken_off_twice_beside_darks():
    files = views(counts() + 500) | {"dark.tif": np.full(counts().shape[1:], 500, "u2")}
    assert distance(run(files, "--dark-level", "500"), run(files)) < 1e-3


def test_a_wire_on_the_axis_and_a_plate_that_starts_face_on_are_no_faults():
    wire = small_scan(offset=0, photons=0)
    wire.balls = [*wire.balls, part([0, 0, 0], [0.9, 0.9, 1e4], 0.2)]
    assert "dead-columns" not in found_in(describe(wire))
    plate = small_scan(views=200, fan=0, arc=180, photons=2000)
    plate.balls = [part([x, 0, 0], [1.5, 1.5, 1e4], 0.03) for x in np.arange(-31, 31.1, 0.5)]
    assert "skip-views" not in found_in(describe(plate))


def test_weak_columns_on_the_axis_or_on_both_sides_of_it_are_no_wire_and_no_tube():
    for columns in ([34], [22, 46]):
        spoiled = counts().copy()
        spoiled[:, :, columns] *= 0.5
        found = found_in(describe(SCAN, spoiled))
        assert found.get("dead-columns") == ",".join(map(str, columns)), found
        assert abs(float(found["centre"]) - SCAN.centre) < 0.1, found


def test_a_wide_gap_between_chips():
    scan = small_scan(columns=96)
    spoiled = scan.counts()
    spoiled[:, :, 20:32] = 0
    found = found_in(describe(scan, spoiled))
    assert found.get("dead-columns") == "20-31" and abs(float(found["centre"]) - scan.centre) < 0.2, found


def test_a_round_screen_that_touches_the_edges():
    scan = small_scan(columns=64, rows=64, width=0.6, seed=2)
    is_lit = np.hypot(*np.mgrid[-1:1:64j, -1:1:64j]) < 1
    info = describe(scan, scan.counts() * is_lit + 20)
    assert abs(info["settings"]["centre"] - scan.centre) < 0.1, found_in(info)
    assert "unexplained" not in [fault["fault"] for fault in info["diagnosis"]]


def noisy(exact):
    return np.random.default_rng(1).poisson(exact)


def test_views_are_left_out_while_the_stage_stands_still():
    scan = small_scan(views=64, photons=0)
    for order, skipped in [(np.minimum(np.arange(64), 47), "48-63"), (np.r_[[0] * 6, :64], "0-5")]:
        found = found_in(describe(scan, noisy(scan.counts()[order])))
        assert found.get("skip-views") == skipped, found
        assert abs(float(found.get("angle-step", 360 / len(order))) / scan.orbit.step - 1) < 0.005, found


def test_a_turn_at_an_uneven_speed_is_refused():
    shares = np.arange(90) / 90
    order = np.round(720 * (shares - 0.04 * np.sin(2 * np.pi * shares))).astype(int)
    scan = small_scan(views=720, photons=0)
    first = describe(scan, noisy(scan.counts()[order]))["diagnosis"][0]
    assert first["fault"] == "unexplained" and "even speed" in first["message"], first


def test_a_bump_is_undone_and_no_longer_warned_of():
    scan = small_scan(columns=64, rows=32, views=90, width=0.7)
    bumped = scan.counts()
    bumped[50:] = np.roll(bumped[50:], 2, 2)
    info = describe(scan, bumped)
    assert found_in(info).get("shifts") == "auto", found_in(info)
    assert not {"movement", "missing-frames"} & {fault["fault"] for fault in info["diagnosis"]}


def test_a_false_flat_that_the_user_keeps_is_warned_of():
    outcome = run(views(counts()) | {"ref_0001.tif": counts()[0].astype("u2")}, "--skip-flats", "none")
    assert outcome.status == 0 and "“skip-flats 0” fits" in outcome.said, outcome.said


def test_the_noise_tells_counts_from_inverted_ones():
    """Inverted, on an offset detector; a battery that is brightest in its middle; rods that are no noise."""
    for seed, names in (1800032, ["fading", "inverted"]), (1800146, []), (1901211, ["two_turns"]):
        verdict, ratio, outcome = judge(CLI, draw(seed)[1], names)
        assert verdict == "right", (seed, ratio, outcome.said)


def test_a_view_is_no_flat_though_the_scan_fits_as_well_with_it():
    for seed, names in (1900607, ["view_as_flat"]), (1900890, ["sideways", "view_as_flat"]):
        verdict, ratio, outcome = judge(CLI, draw(seed)[1], names)
        assert verdict == "right" and outcome.found()["skip-flats"] == "0", (seed, ratio, outcome.said)


def test_columns_that_are_stuck_but_for_a_count_or_two():
    verdict, ratio, outcome = judge(CLI, draw(1600046)[1], ["hot_columns", "dark_corners", "bright_flat"])
    assert verdict == "right" and outcome.found()["dead-columns"] == "27-29", (ratio, outcome.said)


def test_a_plate_that_is_as_dark_as_its_dim_flat_keeps_it():
    scan = small_scan(columns=64, rows=24, views=72, fan=18, photons=0)
    scan.balls = [part([0, 0, 0], [45, 1.5, 400], 0.075), part([9, 0, 3], 1.5, 0.05)]
    beam = 20000 * (1 - 0.3 * np.linspace(-1, 1, scan.columns) ** 2) * np.ones((scan.rows, 1))
    random = np.random.default_rng(1)
    files = views(random.poisson(beam * scan.counts() / scan.white))
    write("plate", files | {"flat.tif": random.poisson(0.82 * beam).astype("u2")})
    found = reconstruct(CLI, "plate", scan.distances()).found()
    assert "skip-flats" not in found and abs(float(found["flat-exposure"]) - 0.82) < 0.04, found


def test_a_wide_tube_in_a_beam_that_was_dim_at_the_sides_is_not_inverted():
    scan = small_scan(columns=72, rows=32, views=72, photons=0)
    scan.balls = [*tube([1, 0, 0], 47, 3, 0.08), part([9, 4, 0], 4, 0.02)]
    photons = 3000 * (1 - 0.6 * np.linspace(-1, 1, scan.columns) ** 2)
    corrected = np.random.default_rng(1).poisson(photons * scan.counts() / scan.white) / photons
    corrected *= 55000 / np.quantile(corrected, 0.8)
    assert describe(scan, corrected)["settings"]["values"] == "counts"


def test_swapped_references_of_a_dense_region_of_interest():
    scan = small_scan(sample="rock")
    files = views(0.2 * scan.counts() + 100)
    dark = np.full((scan.rows, scan.columns), 100, "u2")
    write("dense", files | {"dark.tif": dark + 50000, "flat.tif": dark})
    assert reconstruct(CLI, "dense", scan.distances()).found()["references"] == "swapped"


run_tests(globals())
