"""The negative samplers, each as the chance that the paper's rejection loop accepts a candidate.

To add one, list it in `STRATEGIES`. The command line reads the table, so this file does not import torch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from torch import Tensor

CONVERTED = ("domain", "range", "converted-domain", "converted-range")  # section 5.3
CONDITIONAL = ("domain", "range", "restriction")  # Algorithm 1


class Candidates(Protocol):
    """What a strategy may ask about the entities that are drawn."""

    entity: Tensor

    @property
    def membership(self) -> Tensor: ...

    @property
    def degree(self) -> Tensor:
        """In how many facts each answers the direction."""

    @property
    def valid(self) -> Tensor: ...

    @property
    def in_cluster(self) -> Tensor: ...


@dataclass(frozen=True)
class Strategy:
    weight: Callable[[Candidates], Tensor]  # between 0 and 1
    strict: tuple[str, ...] = ()  # the constraints behind `valid`
    listed: bool = False  # it accepts a few entities for each direction, whatever their classes
    clustered: bool = False  # its directions are the clusters of the embedding
    bernoulli: bool = True  # whether the side to replace follows the Bernoulli trick, or a fair coin
    uniform_share: float = 0.0


STRATEGIES = {
    "fuzzy": Strategy(lambda c: c.membership, uniform_share=0.3),
    "uniform": Strategy(lambda c: c.entity >= 0, bernoulli=False),
    "bernoulli": Strategy(lambda c: c.entity >= 0),
    "nearest": Strategy(lambda c: c.in_cluster, clustered=True),
    "typed-lcwa": Strategy(lambda c: c.degree > 0, listed=True),
    "typed-cwa": Strategy(lambda c: c.valid, strict=CONVERTED),
    "typed-owa": Strategy(lambda c: ~c.valid, strict=CONVERTED),
    "conditional-cwa": Strategy(lambda c: c.valid, strict=CONDITIONAL),
    "conditional-owa": Strategy(lambda c: ~c.valid, strict=CONDITIONAL),
    "standard-fuzzy": Strategy(lambda c: 1 - c.membership),
    "hybrid-fuzzy": Strategy(lambda c: (1 - c.membership) * c.valid, strict=CONVERTED),
}
