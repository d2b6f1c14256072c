"""A pure state as one tensor."""

from collections.abc import Sequence

import numpy as np

from ionc.tensor.factors import Array, Reals
from ionc.tensor.operator import on_axis
from ionc.tensor.tree import Action


class DenseState:
    """Its first axes are the named sites; any further ones are left alone."""

    def __init__(self, sites: Sequence[str], tensor: Array) -> None:
        self.sites, self.tensor = list(sites), tensor

    def apply(self, operator: Action) -> None:
        self.tensor = operator.apply(self.tensor, [self.sites.index(s) for s in operator.sites])

    def apply_local(self, site: str, action: Array) -> None:
        self.tensor = on_axis(action, self.tensor, self.sites.index(site))

    def populations(self, site: str, size: int) -> Reals:
        rows = np.moveaxis(self.tensor, self.sites.index(site), 0).reshape(size, -1)
        return (np.abs(rows) ** 2).sum(1)

    def collapse(self, site: str, action: Array) -> None:
        self.apply_local(site, action)
        self.tensor = self.tensor / np.linalg.norm(self.tensor)


def padded(tensor: Array, shape: Sequence[int]) -> Array:
    """With zeros added at the end of each axis."""
    larger = np.zeros(shape, complex)
    larger[tuple(map(slice, tensor.shape))] = tensor
    return larger
