"""The beam solver against textbook cases."""

import math

import pytest
import torch

from bikeforge.models.surrogates.structure.beam import TubeNetwork, Tubes

E, G, DIAMETER, WALL, L = 200e9, 80e9, 0.03, 0.002, 0.8
AREA = math.pi / 4 * (DIAMETER**2 - (DIAMETER - 2 * WALL) ** 2)
INERTIA = math.pi / 64 * (DIAMETER**4 - (DIAMETER - 2 * WALL) ** 4)
RIGID_IN_SHEAR = 1e30
X, Y, Z = torch.eye(3).double()


def force(direction, at):
    return torch.cat([direction, torch.linalg.cross(at, direction)])


def couple(direction):
    return torch.cat([0 * direction, direction])


def solve(points, paths, loads, unknowns=(), shear=G, wall=WALL):
    """Tubes join `points` in turn. Each load and unknown is a pair of a path and a wrench."""
    points = torch.stack(points)[None]
    size = torch.ones(1, points.shape[1] - 1).double()
    tubes = Tubes.between(points[:, :-1], points[:, 1:], size * DIAMETER, size * wall)

    patterns = torch.zeros(1, len(unknowns) + len(loads), len(paths), 6).double()
    for index, (path, wrench) in enumerate([*unknowns, *loads]):
        patterns[0, index, path] = wrench
    network = TubeNetwork(torch.tensor(paths).double(), patterns, len(unknowns))
    each_alone = torch.eye(len(loads)).double()[None, None]
    flexibility, amounts = network(tubes, size * E, size * shear, each_alone)
    return flexibility[0, 0], network.end_stresses(tubes, amounts)[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_cantilever_anywhere_in_space(seed):
    random = torch.randn(4, 3, generator=torch.Generator().manual_seed(seed)).double()
    along, across, _ = torch.linalg.qr(random[:3]).Q
    root, tip = random[3], random[3] + L * along
    loads = [force(along, tip), force(across, tip), couple(along), couple(across)]
    flexibility, stresses = solve([root, tip], [[1]], [(0, load) for load in loads])
    bending = L**3 / (3 * E * INERTIA) + L / (G * AREA / 2)
    expected = [L / (E * AREA), bending, L / (2 * G * INERTIA), L / (E * INERTIA)]
    assert flexibility.diagonal().tolist() == pytest.approx(expected, rel=1e-3)
    modulus = INERTIA / (DIAMETER / 2)
    at_root = [1 / AREA, L / modulus, math.sqrt(3) / (2 * modulus), 1 / modulus]
    assert stresses[0, 0].tolist() == pytest.approx(at_root, rel=1e-3)
    assert stresses[0, 1, 1] < 1e-3 * stresses[0, 0, 1]


def test_a_propped_cantilever():
    middle, end = X * L / 2, X * L
    flexibility, stresses = solve(
        [0 * X, middle, end],
        [[1, 0], [1, 1]],
        loads=[(0, force(Y, middle))],
        unknowns=[(1, force(Y, end))],
        shear=RIGID_IN_SHEAR,
    )
    assert float(flexibility) == pytest.approx(7 * L**3 / (768 * E * INERTIA), rel=1e-5)
    assert float(stresses.max()) == pytest.approx(3 * L / 16 * DIAMETER / 2 / INERTIA, rel=1e-5)


def test_a_beam_clamped_at_both_ends():
    loop = [(1, wrench) for wrench in torch.eye(6)]
    load = [(0, force(Z, X * L / 2))]
    flexibility, _ = solve([0 * X, X * L / 2, X * L], [[1, 0], [1, 1]], load, loop)
    expected = L**3 / (192 * E * INERTIA) + L / (4 * G * AREA / 2)
    assert float(flexibility) == pytest.approx(expected, rel=1e-5)


def test_a_portal_frame_sways():
    loop = [(1, wrench) for wrench in torch.eye(6)]
    corners = [0 * X, Y * L, (X + Y) * L, X * L]
    load = [(0, force(X, Y * L))]
    flexibility, _ = solve(corners, [[1, 0, 0], [1, 1, 1]], load, loop, shear=G * 1e3)
    assert float(flexibility) == pytest.approx(5 * L**3 / (84 * E * INERTIA), rel=5e-3)


def test_a_bent_cantilever_twists_its_first_leg():
    tip = (X + Y) * L
    flexibility, _ = solve([0 * X, X * L, tip], [[1, 1]], [(0, force(Z, tip))])
    expected = 2 * L**3 / (3 * E * INERTIA) + L**3 / (2 * G * INERTIA) + 2 * L / (G * AREA / 2)
    assert float(flexibility) == pytest.approx(expected, rel=1e-5)


def test_a_wall_beyond_the_radius_makes_a_rod():
    flexibility, _ = solve([0 * X, X * L], [[1]], [(0, force(X, X * L))], wall=1.0)
    assert float(flexibility) == pytest.approx(L / (E * math.pi * DIAMETER**2 / 4), rel=1e-5)
