"""The embedding models. To add one, define how a relation moves an entity, and list it in `MODELS`.

The command line reads the table, so this file imports torch only when a formula runs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Formula:
    """A fact scores by how near `move(subject, relation)` comes to its object."""

    move: Callable[[Tensor, Tensor], Tensor]
    invert: Callable[[Tensor], Tensor]  # the relation that moves an object back to its subject
    distance: bool  # nearness is a negated distance, or else a dot product
    angles: bool = False  # a relation holds one angle for each pair of dimensions


def _complex(vectors: Tensor) -> Tensor:
    import torch

    return torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))


def _real(vectors: Tensor) -> Tensor:
    import torch

    return torch.view_as_real(vectors.resolve_conj()).flatten(-2)


def _multiply(entity: Tensor, relation: Tensor) -> Tensor:
    return _real(_complex(entity) * _complex(relation))


def _rotate(entity: Tensor, angles: Tensor) -> Tensor:
    import torch

    return _real(_complex(entity) * torch.complex(angles.cos(), angles.sin()))


MODELS = {
    "rotate": Formula(_rotate, lambda angles: -angles, distance=True, angles=True),
    "transe": Formula(lambda entity, relation: entity + relation, lambda relation: -relation, distance=True),
    "distmult": Formula(lambda entity, relation: entity * relation, lambda relation: relation, distance=False),
    "complex": Formula(_multiply, lambda relation: _real(_complex(relation).conj()), distance=False),
}
