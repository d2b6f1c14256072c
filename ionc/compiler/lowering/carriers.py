"""Rotations of a qudit's levels, routed on the level graph."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from math import ceil, log, pi

import networkx as nx

from ionc.circuit import LevelPhase, Rotation
from ionc.compiler.cache import remembered
from ionc.compiler.crowding import full_amplitude
from ionc.compiler.lowering.context import MARGIN, Context
from ionc.compiler.program import Play, Program, Shape, Turn
from ionc.compiler.tuning import line_rate, shortest

NEGLIGIBLE = 1e-9
"""A smaller area is not played. The million gates of the longest shot then lose 1e-6 at most."""
LADDER = 2 ** (1 / 4)
LEAST_ANGLE = pi / 16
"""Carriers are tuned at angles that rise by LADDER from here, or from the ramps' limit."""


def level_phase(gate: LevelPhase, context: Context) -> Program:
    return [Turn({(gate.qudit, context.machine.levels[gate.level]): gate.angle})]


def rotation(gate: Rotation, context: Context) -> Program:
    """R(θ, φ) is a carrier of area θ/2. R(θ + 2π, φ) also flips both levels' signs."""
    turns, rest = divmod(gate.angle + pi, 2 * pi)
    angle, levels = rest - pi, context.machine.levels
    signs: Program = [Turn({(gate.qudit, levels[k]): pi for k in gate.levels})] if turns % 2 else []
    if abs(angle) < NEGLIGIBLE:
        return signs

    def pulse(levels: tuple[int, int]) -> Program:
        shape, gain = _carrier(gate.qudit, levels, abs(angle), context)
        return [Play(shape, (context.line(levels)[2] * gate.phase + pi * (angle < 0),), gain)]

    return signs + on_a_line(gate.qudit, gate.levels, pulse, context)


def on_a_line(
    ion: str,
    levels: tuple[int, int],
    pulses: Callable[[tuple[int, int]], Program],
    context: Context,
) -> Program:
    """Carry the second level next to the first by π pulses, play `pulses` there, and return."""
    if context.machine.level_graph.has_edge(*levels):
        return pulses(levels)
    *path, first = nx.shortest_path(context.machine.level_graph, levels[1], levels[0])
    moves = [Rotation(ion, pi, pi / 2, hop) for hop in pairwise(path)]
    there = [step for move in moves for step in rotation(move, context)]
    back = [step for move in moves[::-1] for step in rotation(move.inverse(), context)]
    return [*there, *pulses((first, path[-1])), *back]


def _carrier(
    ion: str, levels: tuple[int, int], angle: float, context: Context
) -> tuple[Shape, float]:
    """A pulse from a ladder of lengths, and the gain that weakens it to this angle."""
    best = 1.0
    for laser, blur, shortest_angle in _beams(ion, levels, context):
        if (error := blur * angle**2) < MARGIN * context.tolerance / 2:
            rung = max(ceil(log(angle / shortest_angle, LADDER) - 1e-9), 0)
            full = min(shortest_angle * LADDER**rung, pi)
            return _tuned(ion, levels, laser, full, context), angle / full
        best = min(best, error)
    raise context.unmet(best, f"the motion of ion {ion}")


@lru_cache(maxsize=4096)
def _beams(ion: str, levels: tuple[int, int], context: Context) -> list[tuple[str, float, float]]:
    """An ion's channels, the quickest first.

    Each comes with the error for each squared radian from the spread of its Debye-Waller factor,
    and the largest angle of its shortest pulse.
    """
    machine, beams = context.machine, []
    for laser in machine.lasers(ion):
        spreads = (machine.lamb_dicke(laser, m) ** 2 * held.spread for m, held in context.expected)
        blur = sum(spread**2 for spread in spreads) / 4
        rate = line_rate(machine, laser, *context.line(levels)[:2])
        angle = 2e-9 * rate * laser.min_ramp_ns * full_amplitude(laser) / 1.02
        beams.append((laser.min_ramp_ns, -laser.rabi_hz, blur, laser.name, max(angle, LEAST_ANGLE)))
    return [(name, blur, angle) for _, _, blur, name, angle in sorted(beams)]


@remembered
def _tuned(
    ion: str, levels: tuple[int, int], channel: str, angle: float, context: Context
) -> Shape:
    machine = context.machine
    (laser,) = (laser for laser in machine.lasers(ion) if laser.name == channel)
    rate = line_rate(machine, laser, *context.line(levels)[:2])
    areas = [(context.transition(ion, levels), angle / 2, rate)]
    return shortest(machine, channel, areas, laser.min_ramp_ns, context.on_ion(ion).means).shape
