"""The bases in which the full model holds the motion, and the recoil of a photon in each."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, count
from math import comb

import numpy as np

from ionc.tensor.factors import Array, Reals

SPECTATORS = "(spectators)"
"""The site that the modes which no pulse drives have in common."""


@dataclass(frozen=True, eq=False)
class MotionalBasis:
    """Some states of one mode, or of several together."""

    phonons: Reals
    """Indexed [state, mode]."""
    raising: tuple[tuple[int, int, int, float], ...]
    """The elements of each a†, as (mode, row, column, value)."""
    most: int = 0
    """The most phonons that a state holds in all, if it is a basis of Fock states."""

    @property
    def size(self) -> int:
        return len(self.phonons)


@lru_cache(maxsize=256)
def fock_basis(modes: int, most: int) -> MotionalBasis:
    """The Fock states with at most so many phonons in all. A smaller basis is its beginning."""
    states = [
        places
        for total in range(most + 1)
        for places in combinations_with_replacement(range(modes), total)
    ]
    rows = {places: row for row, places in enumerate(states)}
    raising = tuple(
        (mode, row, rows[places[:at] + places[at + 1 :]], places.count(mode) ** 0.5)
        for places, row in rows.items()
        for mode, at in {mode: at for at, mode in enumerate(places)}.items()
    )
    phonons = [np.bincount(np.array(places, int), minlength=modes) for places in states]
    return MotionalBasis(np.array(phonons, float), raising, most)


def fock_basis_of_size(modes: int, size: int) -> MotionalBasis:
    """The smallest that has at least so many states."""
    return fock_basis(modes, next(most for most in count() if comb(modes + most, most) >= size))


@lru_cache(maxsize=1024)
def recoil(basis: MotionalBasis, lamb_dicke: tuple[float, ...]) -> Array:
    """exp(iΣη(a + a†)), which is unitary within the basis."""
    position = np.zeros((basis.size, basis.size))
    for mode, row, column, value in basis.raising:
        position[row, column] = position[column, row] = lamb_dicke[mode] * value
    values, vectors = np.linalg.eigh(position)
    if basis.most == 1:  # This gives the vacuum its exact Debye–Waller factor, in place of cos η.
        values = np.sign(values) * np.arccos(np.exp(-(values**2) / 2))
    return (vectors * np.exp(1j * values)) @ vectors.T
