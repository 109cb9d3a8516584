"""Usage: random_scans.py CONIFER-CLI FIRST COUNT [plain] [lifelike]

Reconstructs seeded, random scans with up to three faults each, typing only the distances, and counts how
many came out right, were refused, or came out wrong. `plain` takes balls, rods, tubes and the like.
`lifelike` adds beam hardening, scatter, blur and lag, to the clean scan too.
"""

import collections
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from faults import FAULTS, Stack
from samples import PLAIN, STRUCTURED, grains
from scans import Scan, reconstruct, views, write

CLEAN_LIMIT = 1.05
ARC_LIMIT = 2  # where the arc is no whole or half turn, and has to be measured

KINDS = {
    "full turn": lambda _: {},
    "noisy": lambda r: {"photons": r.choice([100, 300])},
    "sparse": lambda r: {"views": int(r.integers(16, 33))},
    "truncated": lambda r: {"width": r.uniform(1.3, 2)},
    "offset detector": lambda r: {"offset": r.choice([-1, 1]) * r.uniform(14, 20), "width": 1.1},
    "short": lambda r: {"arc": round(r.uniform(205, 330))},
    "limited angle": lambda r: {"arc": round(r.uniform(110, 170))},
    "parallel, half a turn": lambda _: {"fan": 0, "arc": 180},
    "parallel, a whole turn": lambda _: {"fan": 0},
}


def draw(seed, *, is_plain=False, is_lifelike=False):
    random = np.random.default_rng(seed)
    kind = random.choice([*KINDS, *["full turn"] * 5])
    shape = {
        "columns": int(random.integers(64, 112)),
        "rows": int(random.integers(40, 72)),
        "views": int(random.integers(70, 160)),
        "fan": random.uniform(10, 30),
        "offset": random.uniform(-3, 3),
        "tilt": random.uniform(-1.5, 1.5),
        "photons": random.choice([0, 3000, 30000]),
        "width": random.uniform(0.6, 0.82),
        "grains": int(random.choice([6, 14, 40])),
        "is_round": seed % 5 == 0,
    }
    shape |= KINDS[kind](random)
    if is_lifelike:
        shape |= {"is_lifelike": True, "photons": shape["photons"] or 100000}
    makers = PLAIN if is_plain else (*STRUCTURED, grains)
    scan = Scan(**shape, seed=seed, sample=random.choice(makers).__name__)
    # Views can be reordered or lost only where others stand in for them, and only a cone shows the direction.
    is_redundant = scan.arc == 360 and kind != "offset detector"
    names = [
        n
        for n, f in FAULTS.items()
        if (f.stage not in (0, 2) or is_redundant) and (scan.fan or n != "clockwise")
    ]
    drawn = {FAULTS[name].stage: str(name) for name in random.choice(names, random.integers(0, 4))}
    return str(kind), scan, [drawn[stage] for stage in sorted(drawn)]


def yardstick(program, scan, counts, flags):
    """The truth, and the clean scan's error with its true geometry. Both are kept for the next fault."""
    if (key := tuple(flags)) not in scan.yardsticks:
        with tempfile.TemporaryDirectory() as folder:
            write(f"{folder}/clean", views(counts))
            clean = reconstruct(program, f"{folder}/clean", [*flags, *scan.geometry(), "--self-check", "off"])
        truth = scan.truth()
        scan.yardsticks[key] = truth, scan.error(clean.volume, truth)
    return scan.yardsticks[key]


def judge(program, scan, names, counts=None):
    """Right, refused or wrong; the error over the clean scan's with its true geometry; the outcome."""
    counts = scan.counts() if counts is None else counts
    stack = Stack(counts.copy(), scan.white, np.random.default_rng(scan.seed))
    for name in names:
        FAULTS[name](stack)
    flags = [*scan.distances(), "--size", f"{scan.columns},{scan.columns},{scan.rows}", "--voxel", "1"]
    # Nothing in a scan of well under half a turn says how far it went.
    step = scan.geometry()[-2:] if scan.arc <= 170 else []
    with tempfile.TemporaryDirectory() as folder:
        write(f"{folder}/scan", stack.files())
        outcome = reconstruct(program, f"{folder}/scan", flags + step)
    if outcome.status:
        return "refused" if outcome.status == 2 else "wrong", np.inf, outcome
    # Without air, the grey values depend on whether the open beam is known.
    if counts.max() < 0.9 * scan.white and any(FAULTS[name].records_beam for name in names):
        flags += ["--white-level", str(scan.white)]
    truth, clean_error = yardstick(program, scan, counts, flags)
    ratio = scan.error(outcome.volume, truth) / clean_error
    limit = max([ARC_LIMIT if scan.arc % 180 else CLEAN_LIMIT, *(FAULTS[name].limit for name in names)])
    return "right" if ratio <= limit else "wrong", ratio, outcome


def run_case(program, seed, **choices):
    kind, scan, names = draw(seed, **choices)
    verdict, ratio, outcome = judge(program, scan, names)
    told = outcome.found() if outcome.report else outcome.said[:90]
    axis = f"{scan.centre:.2f}, {scan.tilt:.2f}, {scan.arc / scan.views:.3f}"
    case = f"{scan.sample}, {kind} ({axis}), {scan.photons:g} photons, {names}"
    return kind, names, verdict, f"{seed} {verdict} {ratio:.2f}: {case} {told}"


def main(program, first, count, **choices):
    tally = collections.defaultdict(collections.Counter)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        cases = pool.map(partial(run_case, program, **choices), range(first, first + count))
        for kind, names, verdict, line in cases:
            tally[kind, "faults" if names else "clean"][verdict] += 1
            if verdict != "right":
                print(line, flush=True)
    for key in sorted(tally):
        print(*key, dict(tally[key]))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:4]), **{f"is_{word}": True for word in sys.argv[4:]})
