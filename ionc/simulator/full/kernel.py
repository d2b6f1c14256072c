"""The inner loops of the full model. On such small matrices, numpy's overhead would rule."""

import numpy as np
from numba import njit

from ionc.tensor.factors import Array, Reals

ENTRY, EXIT, FLIGHT = 0, 1, 2
"""The first moves. Those after them lead from one stage of a step to the next."""
AT_REST = -1
"""The pattern of ions that are all in lower levels, which have taken no recoil."""


@njit(cache=True)
def march(
    state: Array,
    sizes: np.ndarray,
    patterns: np.ndarray,
    moves: Array,
    resting_flight: Array,
    kicks: Array,
    level_counts: np.ndarray,
    photons: np.ndarray,
    swings: Array,
    swing_step: Array,
) -> Array:
    """Alternate moves of the motion with kicks of the levels.

    `state` is indexed [levels of all ions, motion × columns], and the motion has axes of `sizes`.
    `moves[move, patterns[levels]]` holds a flattened matrix for each axis, one after another.
    `kicks` are indexed [step, stage, ion, to, from]. Classical motion adds the phase
    Σ Re(swings[stage, ion]·swing_step^step) to the light, for each photon that a level has taken.
    """
    state, spare = state.copy(), np.empty_like(state)
    scratch = np.empty((2, state.shape[1]), np.complex128)
    clock, buffer = np.ones_like(swing_step), np.empty(kicks[0, 0, 0].size, np.complex128)
    for step in range(kicks.shape[0]):
        for stage in range(kicks.shape[1]):
            move = FLIGHT + stage if step or stage else ENTRY
            _move(state, scratch, sizes, patterns, moves[move], resting_flight, move == FLIGHT)
            before = 1
            for ion, levels in enumerate(level_counts):
                phase = 0.0
                for mode in range(clock.size):
                    phase += (swings[stage, ion, mode] * clock[mode]).real
                turn = complex(np.cos(phase), np.sin(phase)) if clock.size else 1 + 0j
                kick = buffer[: levels * levels].reshape(levels, levels)
                for to in range(levels):
                    for start in range(levels):
                        gained, value = photons[ion, to] - photons[ion, start], 1 + 0j
                        for _ in range(abs(gained)):
                            value *= turn if gained > 0 else turn.conjugate()
                        kick[to, start] = value * kicks[step, stage, ion, to, start]
                old, new = state.reshape(before, levels, -1), spare.reshape(before, levels, -1)
                for block in range(before):
                    np.dot(kick, old[block], new[block])
                state, spare, before = spare, state, before * levels
        for mode in range(clock.size):
            clock[mode] *= swing_step[mode]
    _move(state, scratch, sizes, patterns, moves[EXIT], resting_flight, False)
    return state


@njit(cache=True)
def _move(
    state: Array,
    scratch: Array,
    sizes: np.ndarray,
    patterns: np.ndarray,
    matrices: Array,
    resting_flight: Array,
    flies: bool,
) -> None:
    """Each product takes the first axis and leaves it last, so that one call serves an axis."""
    motion = resting_flight.size
    columns = state.shape[1] // motion
    for levels in range(len(patterns)):
        amplitudes = source = state[levels]
        if patterns[levels] == AT_REST:
            for index in range(motion if flies else 0):
                for column in range(index * columns, (index + 1) * columns):
                    amplitudes[column] *= resting_flight[index]
            continue
        offset = 0
        for axis, size in enumerate(sizes):
            matrix = matrices[patterns[levels], offset : offset + size * size].reshape(size, size)
            target = scratch[axis % 2]
            np.dot(source.reshape(size, -1).T, matrix.T, target.reshape(-1, size))
            source, offset = target, offset + size * size
        for column in range(columns if sizes.size else 0):
            for index in range(motion):
                amplitudes[index * columns + column] = source[column * motion + index]


@njit(cache=True, fastmath=True)
def oscillate(positions: Reals, momenta: Reals, angles: Reals, extent: Reals, kicks: Reals) -> None:
    """Turn each mode by its angle, and add Eᵀ·kick·E·q to p, for each kick in turn.

    The quadratures are indexed [mode, column], and are changed in place.
    """
    cosines, sines = np.cos(angles), np.sin(angles)
    (modes, columns), places = positions.shape, len(extent)
    moved, forces = np.empty((places, columns)), np.empty((places, columns))
    for kick in kicks:
        moved[:], forces[:] = 0, 0
        for mode in range(modes):
            for column in range(columns):
                q, p = positions[mode, column], momenta[mode, column]
                positions[mode, column] = cosines[mode] * q + sines[mode] * p
                momenta[mode, column] = cosines[mode] * p - sines[mode] * q
            for place in range(places):
                _add(moved[place], extent[place, mode], positions[mode])
        for place in range(places):
            for other in range(places):
                _add(forces[place], kick[place, other], moved[other])
            for mode in range(modes):
                _add(momenta[mode], extent[place, mode], forces[place])


@njit(cache=True, fastmath=True, inline="always")
def _add(target: Reals, factor: float, source: Reals) -> None:
    for index in range(target.size if factor else 0):
        target[index] += factor * source[index]
