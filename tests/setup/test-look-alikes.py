"""What a sample shows may look like a fault of the scanner, and must be left alone."""

from dataclasses import replace

import numpy as np
from checked import CLI, SCAN, counts, describe, distance, found_in, run, small_scan
from random_scans import draw, judge
from samples import LONG, part, tube
from scans import Scan, reconstruct, views, write
from tap_runner import run_tests


def test_a_gap_in_a_mesh_is_no_zinger():
    """Pores one pixel wide, as bright as the air, that go round with the sample."""
    mesh = counts().copy()
    for row, radius in [(8, 5), (15, 9), (22, 12)]:
        columns = np.round(
            SCAN.centre + radius * np.cos(np.arange(SCAN.views) * 2 * np.pi / SCAN.views + row)
        )
        mesh[np.arange(SCAN.views), row, columns.astype(int)] = SCAN.white
    specks = 0.5 * SCAN.white * (np.random.default_rng(1).random(mesh.shape) < 0.001)
    flags = [*SCAN.geometry(), "--self-check", "off"]
    plain, with_mesh = run(views(counts()), *flags).volume, run(views(mesh), *flags).volume
    assert "zingers" not in run(views(mesh)).found()
    outcome = run(views(mesh + specks), *SCAN.geometry())
    assert outcome.found()["zingers"] == "isolated"
    assert np.linalg.norm(outcome.volume - with_mesh) < 0.25 * np.linalg.norm(plain - with_mesh)


def test_a_wire_on_the_axis_and_a_foil_across_it_are_not_dead():
    scan = Scan(64, 32, 64, offset=2, tilt=0, photons=20000, fan=24)
    scan.balls.append((np.zeros(3), np.array([1.4, 1.4, 500]), 0.3))
    scan.balls.append((np.array([0, 0, 0.5]), np.array([8, 8, 0.45]), 0.1))
    assert set(run(views(scan.counts())).found()) == {"centre"}


def test_a_dense_part_on_the_axis_is_no_dead_patch():
    across = np.arange(SCAN.columns) - SCAN.centre
    dense = counts().copy()
    dense[:, 12:20] *= np.exp(-1.5 * np.sqrt(np.maximum(25 - across**2, 0)))
    assert "dead-pixels" not in run(views(dense)).found()
    dense[:, 12:20, 29:39] = 0
    assert run(views(dense)).found()["dead-pixels"] == "isolated"


def test_noisy_flats_stay_beside_averaged_views():
    random = np.random.default_rng(1)
    beam = 1 + 0.1 * np.sin(np.arange(SCAN.columns) / 3) * np.ones((SCAN.rows, 1))
    flats = [np.uint16(random.poisson(1000 * beam) * SCAN.white / 2000) for _ in range(4)]
    for count in 1, 4:
        files = views(counts() * beam / 2) | {f"flat_{i}.tif": flats[i] for i in range(count)}
        assert "references" not in run(files).found()


def test_fine_structure_is_no_fault():
    for sample in "powder", "board", "lattice":
        scan = replace(SCAN, sample=sample, rows=24, tilt=0)
        verdict, ratio, outcome = judge(CLI, scan, [])
        assert (verdict, set(outcome.found())) == ("right", {"centre"}), (sample, ratio, outcome.said)


def test_windings_and_a_wire_on_the_axis_are_no_rings():
    for sample in "cell", "cable":
        scan = replace(SCAN, sample=sample, rows=24, tilt=0, is_round=True)
        clean = scan.counts()
        typed = run(views(clean), *scan.geometry(), "--self-check", "off")
        assert set(run(views(clean)).found()) == {"centre"}, sample
        ringed = run(views(clean * np.random.default_rng(1).normal(1, 0.01, clean.shape[1:])))
        assert ringed.found()["rings"] == "auto" and distance(ringed, typed) < 0.03, (sample, ringed.said)


def test_a_wall_whose_twin_is_out_of_sight_is_not_dead():
    scan = replace(draw(1000192)[1], rows=16, views=48)
    assert "dead-columns" not in found_in(describe(scan))


def test_a_wide_cell_has_not_moved():
    scan = Scan(84, 24, 138, fan=21, offset=-1.2, tilt=0, photons=30000, width=1.4, seed=2, sample="cell")
    write("wide-cell", views(scan.counts()))
    outcome = reconstruct(CLI, "wide-cell", [*scan.distances(), "--shifts", "auto"])
    still = reconstruct(CLI, "wide-cell", [*scan.distances(), *scan.geometry(), "--self-check", "off"])
    assert distance(outcome, still) < 0.03, outcome.said


def test_the_middle_of_a_wide_rock_gets_only_its_axis():
    scan = replace(SCAN, sample="rock", rows=24, tilt=0, width=0.9, seed=2)
    outcome = run(views(scan.counts()) | {"flat.tif": np.full((scan.rows, scan.columns), scan.white, "u2")})
    assert outcome.status == 0 and set(outcome.found()) == {"centre"}, outcome.said
    assert abs(float(outcome.found()["centre"]) - scan.centre) < 0.1


def test_the_middle_of_a_far_wider_rock_needs_no_flats():
    verdict, ratio, outcome = judge(CLI, replace(draw(920344)[1], rows=24, views=70), [])
    assert verdict == "right" and set(outcome.found()) == {"centre", "tilt"}, (ratio, outcome.said)


def test_the_row_of_the_source_is_found_and_not_invented():
    scan = small_scan(rows=56, views=56, fan=36, offset=0)
    lower = describe(scan, scan.counts()[:, 16:])["settings"]["centre-row"]
    assert abs(lower - (27.5 - 16)) < 2, lower
    typed = describe(scan, scan.counts()[:, 16:], "--centre-row", "22")
    assert typed["settings"]["centre-row"] == 22
    assert "centre-row" in [fault["fault"] for fault in typed["diagnosis"]]
    wood = small_scan(rows=64, views=56, fan=40, offset=0, photons=30000)
    pores = np.random.default_rng(3).uniform(-7, 7, (20, 2))
    wood.balls = [part([3, 2, 0], [14, 10, LONG], 0.03), *(part([*p, 0], [1, 1, 38.4], -0.03) for p in pores)]
    assert describe(wood)["settings"]["centre-row"] == 31.5


def test_a_dense_base_is_no_border():
    scan = small_scan(rows=48, fan=0, offset=0, seed=2)
    based, chords = scan.counts(), np.sqrt(1 - np.linspace(-0.72, 0.72, scan.columns) ** 2)
    based[:, -5:] = np.random.default_rng(1).poisson(scan.white * np.exp(-2.5 * chords), based[:, -5:].shape)
    assert "crop" not in found_in(describe(scan, based))


def test_flats_show_that_a_wide_vial_is_no_shading():
    scan = small_scan(rows=32, width=0.5, seed=2, offset=0)
    scan.balls += tube([1, 1, 0], 32, 2.5, 0.008)
    flat = {"flat.tif": np.full((scan.rows, scan.columns), scan.white, "u2")}
    write("vial", views(scan.counts()) | flat)
    assert reconstruct(CLI, "vial", scan.distances()).found() == {}


def test_phase_fringes_are_no_air():
    scan = small_scan(rows=32, fan=0, offset=0, width=0.6, is_round=True, seed=3)
    depths = -np.log(scan.counts() / scan.white)
    bends = np.diff(np.pad(depths, [(0, 0), (0, 0), (1, 1)], "edge"), 2)
    flat = {"flat.tif": np.full((scan.rows, scan.columns), scan.white, "u2")}
    write("fringes", views(scan.white * np.exp(0.3 * bends - depths)) | flat)
    assert not {"flat-exposure", "shading"} & set(reconstruct(CLI, "fringes", scan.distances()).found())


def test_a_cable_on_an_offset_detector_is_no_shading():
    assert "shading" not in found_in(describe(replace(draw(2110046)[1], rows=24, views=48)))


def test_a_lattice_over_part_of_a_turn_has_no_modules():
    scan = replace(draw(2000464)[1], rows=28, views=61)
    assert "shading" not in found_in(describe(scan, None, "--angle-step", str(scan.orbit.step)))


def test_hot_columns_behind_a_dense_rock_are_no_border():
    scan = small_scan(columns=64, views=32)
    dense = scan.counts() / 30
    dense[:, :, 14:17] = 65535
    assert "crop" not in found_in(describe(scan, dense))


def test_part_of_a_turn_does_not_draw_the_source_to_a_filling():
    scan = small_scan(rows=32, views=64, arc=200.5, fan=9, offset=0, photons=0, seed=2, grains=3)
    scan.balls.append(part([4, 3, 8], [3, 2.5, 2.5], 0.4))
    assert "centre-row" not in found_in(describe(scan))


def test_a_pixel_of_air_beside_a_vial_is_no_fringe():
    scan = small_scan(rows=24, width=0.3, offset=0, is_round=True)
    scan.balls = scan.balls[1:] + tube([0, 0, 0], 22.6, 2, 0.04)
    write("vial", views(scan.counts()) | {"flat.tif": np.full((scan.rows, scan.columns), scan.white, "u2")})
    assert reconstruct(CLI, "vial", scan.distances()).found() == {}


def test_the_windings_of_a_wide_battery_are_neither_a_blade_nor_shading():
    assert not {"crop", "shading"} & found_in(describe(draw(3003415)[1])).keys()


def test_aligning_shuffled_views_of_a_battery_does_not_excuse_them():
    verdict, _, outcome = judge(CLI, draw(2000051)[1], ["shuffled", "aborted"])
    assert verdict == "refused" and "angles" in outcome.said, outcome.said


def test_a_tall_cable_is_not_taken_for_sinograms():
    scan = draw(3000317)[1]
    assert "layout" not in found_in(describe(scan, None, "--angle-step", str(scan.orbit.step)))


run_tests(globals())
