"""Lopsided and finely structured samples, as rows of a middle, three radii and a density. A voxel is 1 mm."""

import numpy as np

LONG = 400


def part(middle, radii, density):
    return np.array(middle, float), np.broadcast_to(np.array(radii, float), 3), density


def tube(middle, radius, wall, density):
    return [part(middle, [r, r, LONG], d) for r, d in ((radius, density), (radius - wall, -density))]


def scatter(random, count, radius, half_height, sizes):
    """Up to so many balls in a cylinder about the axis, none of which touch."""
    balls = []
    for _ in range(20 * count):
        size = random.uniform(*sizes)
        place = random.uniform(-1, 1, 3) * [radius, radius, half_height]
        is_apart = all(np.linalg.norm(place - other) > size + reach for other, reach in balls)
        if np.hypot(*place[:2]) + size < radius and is_apart and len(balls) < count:
            balls.append((place, size))
    return balls


def grains(scan, random, radius):
    """A ball or a tall rod, off the axis, with grains and pores."""
    height = 4 * scan.rows if scan.seed % 2 else 0.42 * scan.rows
    middle = np.array([*random.uniform(-0.1, 0.1, 2) * radius * (not scan.is_round), 0])
    radii = np.array([0.85 * radius, (0.85 if scan.is_round else 0.68) * radius, height])
    density = 0.9 / radius
    parts = [part(middle, radii, density)]
    for _ in range(scan.grains):
        way = random.normal(size=3)
        reach = random.uniform(0.2, 0.72) * np.minimum(radii, [np.inf, np.inf, scan.rows / 2])
        size = max(1.3, radius * random.uniform(0.03, 0.15)) * random.uniform(0.7, 1.3, 3)
        contrast = random.choice([-0.5, 1, 1.5])
        parts.append(part(middle + way / np.linalg.norm(way) * reach, size, density * contrast))
    return parts


def foam(scan, random, radius):
    middle = np.array([*random.uniform(-0.06, 0.06, 2) * radius * (not scan.is_round), 0])
    pores = scatter(random, 90, 0.85 * radius, scan.rows / 2, (1.2, 0.16 * radius))
    body = part(middle, [0.88 * radius, 0.88 * radius, LONG], 1 / radius)
    return [body, *(part(middle + place, size, -1 / radius) for place, size in pores)]


def powder(scan, random, radius):
    """In a tube with a thin wall, which stands on the axis."""
    wall = tube([0, 0, 0], 0.9 * radius, 1.5, 0.05)
    beads = scatter(random, 70, 0.9 * radius - 2, scan.rows / 2, (1.5, 0.14 * radius))
    return wall + [part(place, size, random.uniform(0.03, 0.1)) for place, size in beads]


def board(scan, random, radius):
    """With parts on both faces. Seen edge on, it nearly vanishes."""
    parts = [part([0.05 * radius, 2, 0], [0.9 * radius, 1.5, scan.rows], 0.03)]
    for x, z in random.uniform(-1, 1, (24, 2)) * [0.7 * radius, 0.42 * scan.rows]:
        size = [random.uniform(1, 5), 1.2, random.uniform(1, 3)]
        parts.append(part([x, 2 + random.choice([-2.5, 2.5]), z], size, random.uniform(0.05, 0.15)))
    return parts


def lattice(scan, random, radius):
    """Its pictures nearly repeat every quarter of a turn, and from column to column."""
    places = np.linspace(-0.55, 0.55, 4) * radius
    x, y = random.uniform(-0.08, 0.08, 2) * radius
    parts = [part([x + a, y + b, 0], [1.5, 1.5, LONG], 0.07) for a in places for b in places]
    for z in np.arange(-scan.rows / 2 + 4, scan.rows / 2, 14):
        parts += [part([x, y + a, z], [0.62 * radius, 1.4, 1.4], 0.05) for a in places]
        parts += [part([x + a, y, z + 5], [1.4, 0.62 * radius, 1.4], 0.05) for a in places]
    return parts


def screw(scan, random, radius):
    """Its shaft lets a 30th of the beam through."""
    x, y = random.uniform(-0.3, 0.3, 2) * radius
    shaft = 0.3 * radius
    turns = np.linspace(-8, 8, 48)
    thread = [[x + (shaft + 2) * np.cos(t), y + (shaft + 2) * np.sin(t), t * scan.rows / 18] for t in turns]
    density = 1.7 / shaft
    return [part([x, y, 0], [shaft, shaft, 0.6 * scan.rows], density), *(part(p, 2, density) for p in thread)]


def speck(scan, random, radius):
    """On a pin, far from the axis, with air all around."""
    middle = np.array([*random.uniform(0.15, 0.4, 2) * radius, 0])
    body = part(middle, np.array([0.25, 0.17, 0.22]) * radius, 2 / radius)
    pin = part(middle - [0, 0, 0.6 * scan.rows], [1.5, 1.5, 0.55 * scan.rows], 0.05)
    spots = scatter(random, 5, 0.16 * radius, 0.1 * radius, (1, 1.8))
    return [body, pin, *(part(middle + place, size, 3 / radius) for place, size in spots)]


def near_axis(scan, random):
    return np.array([*random.normal(size=2) * random.choice([0.2, 0.6, 2]) * (not scan.is_round), 0])


def cell(scan, random, radius):
    """A battery: windings in a can, as still as a detector's pattern, with a tab and some dirt."""
    middle, pitch = near_axis(scan, random), random.uniform(2.2, 4.5)
    parts = tube(middle, 0.9 * radius, 1.2, 0.15)
    for reach in np.arange(0.2 * radius, 0.85 * radius, pitch):
        parts += tube(middle, reach, pitch / 2, 0.05)
    dirt = scatter(random, 5, 0.8 * radius, scan.rows / 3, (1, 2))
    tab = part(middle + np.array([0.5, 0.2, 0]) * radius, [1, 2, scan.rows / 3], 0.1)
    return [*parts, tab, *(part(middle + place, size, 0.08) for place, size in dirt)]


def cable(scan, random, radius):
    """A wire in foam, within a thin screen."""
    middle, wire, inner = near_axis(scan, random), random.uniform(1.5, 4), 0.8 * radius - 1.5
    parts = [part(middle, [inner, inner, LONG], 0.015), part(middle, [wire, wire, LONG], 0.1)]
    pores = scatter(random, 20, 0.7 * radius, scan.rows / 2, (1, 3))
    parts += tube(middle, inner + 1.5, 1.5, 0.08)
    return parts + [part(middle + place, size, -0.015) for place, size in pores]


def rock(scan, random, radius):
    """Some three times as wide as the detector, so that no view shows air."""
    radius = min(radius, (scan.orbit.distance or np.inf) / 4.4)  # it must pass the source
    density = 0.35 / radius
    spots = scatter(random, 120, 2 * radius, scan.rows / 2, (1.2, 4))
    body = part([5, 3, 0], [4 * radius, 3.5 * radius, LONG], density)
    return [body, *(part(place, size, density * random.choice([-1, 3])) for place, size in spots)]


def rod(scan, random, radius):
    return [part(near_axis(scan, random), [radius, radius * random.choice([1, 0.8]), 1e4], 0.02)]


def pipe(scan, random, radius):
    return tube(near_axis(scan, random), radius, 3, 0.08)


def ball(scan, random, radius):
    return [part(near_axis(scan, random), min(radius, 0.4 * scan.rows), 0.03)]


def inserts(scan, random, radius):
    """A calibration phantom: five rods in a ring, within a cylinder."""
    middle, turns = near_axis(scan, random), np.arange(5) * 2 * np.pi / 5
    places = middle + 0.6 * radius * np.stack([np.cos(turns), np.sin(turns), 0 * turns], 1)
    densities = random.permutation([-0.02, -0.005, 0.003, 0.01, 0.03])
    rods = [part(place, [3, 3, 1e4], density) for place, density in zip(places, densities, strict=True)]
    return [part(middle, [radius, radius, 1e4], 0.02), *rods]


def pins(scan, random, radius):
    sizes = random.uniform(1.5, 4, random.integers(1, 5))
    radius = min(radius, 0.4 * scan.columns)  # or all might lie outside the field of view
    return [part([*random.uniform(-0.6, 0.6, 2) * radius, 0], [size, size, 1e4], 0.1) for size in sizes]


def discs(scan, random, radius):
    """Defrise's phantom."""
    middle, heights = near_axis(scan, random), np.arange(4 - scan.rows / 2, scan.rows / 2 - 3, 7)
    return [part([*middle[:2], z], [radius, radius, 2], 0.02) for z in heights]


def vial(scan, random, radius):
    middle = near_axis(scan, random)
    place = middle + np.array([*random.uniform(-0.3, 0.3, 2) * radius, 0.1 * scan.rows])
    specimen = part(place, [0.3 * radius, 0.2 * radius, 0.25 * scan.rows], 0.03)
    return [*tube(middle, radius, 2, 0.06), specimen]


STRUCTURED = grains, foam, powder, board, lattice, screw, speck, cell, cable, rock
PLAIN = rod, pipe, ball, inserts, pins, discs, vial  # these show little but their outline
SAMPLES = {make.__name__: make for make in STRUCTURED + PLAIN}
