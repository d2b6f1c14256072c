"""The inner loops of the full model. On such small matrices, numpy's overhead would rule."""

import numpy as np
from numba import njit

from ionc.tensor.factors import Array, Reals

ENTRY, EXIT, FLIGHT = 0, 1, 2
"""The first moves. Those after them lead from one stage of a step to the next."""
AT_REST = -1
"""The pattern of ions that are all in lower levels, which have taken no recoil."""
SMALL_AXIS = 6
"""Up to this size, a plain loop is quicker than a call of BLAS."""


@njit(cache=True, fastmath=True)
def march(
    state: Array,
    sizes: np.ndarray,
    stretches: np.ndarray,
    moves: Array,
    resting_flight: Array,
    kicks: Array,
    level_counts: np.ndarray,
    photons: np.ndarray,
    swings: Array,
    swing_step: Array,
) -> Array:
    """Alternate moves of the motion with kicks of the levels. It overwrites the state.

    The flat `state` is indexed [levels of each ion, column, each axis of `sizes`]. `stretches`
    gives the start, the end and the pattern of photons of each part of it. `moves[move, pattern]`
    holds a flattened matrix for each axis, one after another. `kicks` are indexed
    [step, stage, ion, to, from]. Classical motion adds Σ Re(swings[stage, ion]·swing_step^step) to
    the phase of the light.
    """
    spare, clock = np.empty_like(state), np.ones_like(swing_step)
    buffer, (steps, stages) = np.empty(kicks[0, 0, 0].size, np.complex128), kicks.shape[:2]
    for index in range(steps * stages + 1):
        step, stage = divmod(index, stages)
        move = EXIT if step == steps else FLIGHT + stage if index else ENTRY
        for start, end, pattern in stretches:
            if pattern == AT_REST:
                target = spare if len(sizes) % 2 else state
                for first in range(start, end, len(resting_flight)):
                    for k in range(len(resting_flight)):
                        phase = resting_flight[k] if move == FLIGHT else 1
                        target[first + k] = phase * state[first + k]
                continue
            source, target, offset, after = state, spare, 0, len(resting_flight)
            for size in sizes:
                after //= size
                matrix = moves[move, pattern, offset : offset + size * size]
                _on_axis(matrix, size, source[start:end], target[start:end], after)
                source, target, offset = target, source, offset + size * size
        if len(sizes) % 2:
            state, spare = spare, state
        after = len(state)
        for ion in range(len(level_counts) if step < steps else 0):
            size, angle = level_counts[ion], 0.0
            for mode in range(len(clock)):
                angle += (swings[stage, ion, mode] * clock[mode]).real
            turn = complex(np.cos(angle), np.sin(angle)) if angle else 1 + 0j
            for to in range(size):
                for origin in range(size):
                    gained, value = (
                        photons[ion, to] - photons[ion, origin],
                        kicks[step, stage, ion, to, origin],
                    )
                    for _ in range(abs(gained) if angle else 0):
                        value *= turn if gained > 0 else turn.conjugate()
                    buffer[to * size + origin] = value
            after //= size
            _on_axis(buffer[: size * size], size, state, spare, after)
            state, spare = spare, state
        for mode in range(len(clock) if stage == stages - 1 else 0):
            clock[mode] *= swing_step[mode]
    return state


@njit(cache=True, fastmath=True)
def _on_axis(matrix: Array, size: int, source: Array, target: Array, after: int) -> None:
    """A flattened matrix on the middle axis of a flat array of the shape (−1, size, after)."""
    if after == 1:
        np.dot(source.reshape(-1, size), matrix.reshape(size, size).T, target.reshape(-1, size))
    elif size > SMALL_AXIS or size * size * after > 64 * SMALL_AXIS**2:
        for first in range(0, len(source), size * after):
            old, new = source[first : first + size * after], target[first : first + size * after]
            np.dot(matrix.reshape(size, size), old.reshape(size, after), new.reshape(size, after))
    else:
        for first in range(0, len(source), size * after):
            for row in range(size):
                to = np.uint64(first + row * after)
                for k in range(np.uint64(after)):
                    target[to + k] = 0
                for column in range(size):
                    value, origin = matrix[row * size + column], np.uint64(first + column * after)
                    for k in range(np.uint64(after)):
                        target[to + k] += value * source[origin + k]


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
