"""The one batched negative sampler. It draws from any strategy's weights, on the device.

Questions that a strategy treats alike share a bucket. A table holds, for each bucket, the highest weight in each
group of entities. A draw picks a group and then a member, and keeps it with its weight's share of that bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from kgfuzzy.embedding.literals import Clusters, Literals
from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.embedding.membership import Membership
from kgfuzzy.embedding.recipes import Settings
from kgfuzzy.embedding.strategies import STRATEGIES
from kgfuzzy.embedding.validity import Validity
from kgfuzzy.embedding.vectors import group_means
from kgfuzzy.graph.directions import direction_of, predicate_of

TRIES = (1, 3, 12, 32, 64)  # candidates for each negative that is still missing, round by round
CLUSTER_SIZE, CLUSTER_ROUNDS = 25, 8


@dataclass
class Drawn:
    """The `Candidates` of a strategy: entities that are drawn for buckets."""

    sampler: "Sampler"
    bucket: Tensor
    entity: Tensor

    @property
    def membership(self) -> Tensor:
        direction = self.sampler.direction[self.bucket]
        value = self.sampler.membership(direction, self.entity)
        return (value >= self.sampler.cuts[direction] - 1e-6).float() if self.sampler.settings.lambda_cut else value

    @property
    def degree(self) -> Tensor:
        return self.sampler.lookup.degree(self.sampler.direction[self.bucket], self.entity)

    @property
    def valid(self) -> Tensor:
        direction, given = self.sampler.direction[self.bucket], self.sampler.given[self.bucket]
        return ~self.sampler.validity.broken(direction, given, self.entity, self.sampler.strategy.strict)

    @property
    def in_cluster(self) -> Tensor:
        return self.sampler.clusters[self.entity] == self.bucket


class Sampler:
    def __init__(self, lookup: Lookup, settings: Settings) -> None:
        self.lookup, self.settings, self.strategy = lookup, settings, STRATEGIES[settings.sampler]
        self.entities, self.device = lookup.entities, lookup.device
        self.generator = torch.Generator(self.device).manual_seed(settings.seed)
        self.drawn, self.fallbacks, self.thinned = 0, lookup.tensor(0), False
        sizes = lookup.tensor(lookup.view.counts.sizes[:, 1]).view(-1, 2).clamp(min=1)
        self.subject_chance = (
            sizes[:, 0] / sizes.sum(1) if self.strategy.bernoulli else torch.full_like(sizes[:, 0], 1) / 2
        )
        self.direction = self.given = torch.arange(
            len(lookup.view.directions), device=self.device
        )  # a question for each bucket
        self.clusters = torch.zeros_like(lookup.class_set)
        if self.strategy.strict:
            self._split_directions_by_profile()
        if self.strategy.clustered:
            self._tabulate_clusters(1)
        else:
            self._tabulate()

    def sides(self, triples: Tensor) -> Tensor:
        """(n, 3) direction, given entity, answer: each triple asked for the side that is to be replaced."""
        s, p, o = triples.T
        subject = self._random(len(triples)) < self.subject_chance[p]
        return torch.stack([direction_of(p, subject), torch.where(subject, o, s), torch.where(subject, s, o)], 1)

    def bucket(self, direction: Tensor, given: Tensor, answer: Tensor) -> Tensor:
        if self.strategy.strict:
            return (
                self.first_bucket[direction]
                + self.validity.profiles[predicate_of(direction), self.lookup.class_set[given]]
            )
        return self.clusters[answer] if self.strategy.clustered else direction

    def draw(self, bucket: Tensor, count: int, direction: Tensor | None = None, given: Tensor | None = None) -> Tensor:
        """(n, count) entities for (n,) buckets. Given the questions, none is a known answer, or it is -1."""
        source = bucket.repeat_interleave(count)
        self.drawn += len(source)
        self.fallbacks += (self.total[source] == 0).sum()
        source = torch.where(self._random(len(source)) < self.share[source], self.anything, source)
        found = torch.full_like(source, -1)
        slots = torch.arange(len(source), device=self.device)
        for attempt, tries in enumerate(TRIES * 2):
            if attempt == len(TRIES):  # what a bucket favours is all known, so any entity will do
                self.fallbacks += len(slots)
                source = torch.full_like(source, self.anything)
            entity, accepted = self._propose(source[:, None], tries)
            if direction is not None and given is not None:
                accepted &= ~self.lookup.holds(direction[slots // count, None], given[slots // count, None], entity)
            success, first = accepted.max(1, keepdim=True)
            found[slots] = torch.where(success, entity.gather(1, first), -1)[:, 0]
            missing = (~success[:, 0]).nonzero()[:, 0]
            slots, source = slots[missing], source[missing]
            if not len(slots):
                break
        return found.view(-1, count)

    def chance(self, bucket: Tensor, entity: Tensor) -> Tensor:
        """The probability that one draw gives the entity."""
        share = self.share[bucket]
        return (1 - share) * self._weight(bucket, entity) / self.total[bucket].clamp(min=1e-30) + share / self.entities

    def cluster(self, vectors: Tensor) -> None:
        """Redo the k-means clusters that `nearest` draws from, given (entities, dimension) vectors."""
        vectors = vectors.to(self.device)
        centres = vectors[self._random(self.entities).argsort()[: max(1, self.entities // CLUSTER_SIZE)]]
        for _ in range(CLUSTER_ROUNDS):
            offsets = centres.square().sum(1) / 2
            blocks = vectors.split(max(1, 2**22 // len(centres)))
            self.clusters = torch.cat([torch.addmm(offsets, block, centres.T, alpha=-1).min(1)[1] for block in blocks])
            means, filled = group_means(vectors, self.clusters, len(centres))
            centres = torch.where(filled, means, centres)
        self._tabulate_clusters(len(centres))

    @cached_property
    def literals(self) -> Literals:
        return Literals(self.lookup, self.settings)

    @cached_property
    def membership(self) -> Membership:
        return Membership(self.lookup, Clusters(self.literals) if self.settings.literal_score != "off" else None)

    @cached_property
    def validity(self) -> Validity:
        return Validity(self.lookup)

    @cached_property
    def cuts(self) -> Tensor:
        return self.membership.means()

    def _random(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device, dtype=dtype)

    def _weight(self, bucket: Tensor, entity: Tensor) -> Tensor:
        return self.strategy.weight(Drawn(self, bucket, entity)).float()

    def _propose(self, source: Tensor, tries: int) -> tuple[Tensor, Tensor]:
        """(n, tries) entities for (n, 1) buckets, and whether each is accepted."""
        point = self._random(len(source), tries, dtype=torch.float64).mul_(1 - 1e-9).add_(source)
        cell = torch.searchsorted(self.edges, point, right=True) - 1
        offset = ((point - self.edges[cell]) * self.density[cell]).long()
        entity = self.members[torch.minimum(self.first[cell] + offset, self.last[cell])]
        if not self.thinned:
            return entity, torch.ones_like(entity, dtype=torch.bool)
        weight = self._weight(source.clamp(max=self.anything - 1), entity)
        return entity, self._random(len(source), tries) * self.bound[cell] <= weight

    def _split_directions_by_profile(self) -> None:
        """Whether a candidate is valid depends on the given entity too, as far as the axioms see it."""
        profiles, sizes = self.validity.profiles, self.validity.sizes.repeat_interleave(2)
        self.first_bucket, self.direction = sizes.cumsum(0) - sizes, torch.repeat_interleave(sizes)
        everyone = torch.arange(self.entities, device=self.device)
        example = torch.zeros_like(profiles[0]).scatter_reduce_(0, self.lookup.class_set, everyone, "amax")
        buckets = (self.first_bucket[:, None] + profiles.repeat_interleave(2, 0)).flatten()
        self.given = torch.zeros_like(self.direction).scatter_reduce_(0, buckets, example.repeat(len(sizes)), "amax")

    def _tabulate(self) -> None:
        """Lay the cells (bucket, group) along one axis, on which bucket b covers [b, b + 1)."""
        lookup, tensor = self.lookup, self.lookup.tensor
        sizes, members = torch.bincount(lookup.class_set), [lookup.class_set.argsort(stable=True)]
        filled, cells, totals = self.entities, [], []
        for bucket, direction in enumerate(self.direction.tolist()):
            entity, stands_for = lookup.census(direction, self.settings.literal_score != "off")
            weight, class_set = self._weight(tensor(bucket), entity), lookup.class_set[entity]
            totals.append((weight * stands_for).sum())
            if self.strategy.listed:
                members.append(entity[weight > 0])
                first, size, bound = tensor([filled]), tensor([len(members[-1])]), tensor([float(totals[-1] > 0)])
                filled += len(members[-1])
            else:
                first, size = sizes.cumsum(0) - sizes, sizes
                bound = torch.zeros(len(sizes), device=self.device).scatter_reduce_(0, class_set, weight, "amax")
                self.thinned |= bool((weight < bound[class_set]).any())
            first, size, bound = first[bound > 0], size[bound > 0], bound[bound > 0]
            width = size * bound.double()
            width /= width.sum()
            cells.append((bucket + (width.cumsum(0) - width), width, first, size, bound))
        self._lay(cells, torch.cat(members), torch.stack(totals))

    def _tabulate_clusters(self, count: int) -> None:
        """Each cluster is a bucket with one cell."""
        sizes = torch.bincount(self.clusters, minlength=count)
        used = sizes.nonzero()[:, 0]
        whole = torch.ones(len(used), device=self.device)
        self._lay(
            [(used.double(), whole.double(), (sizes.cumsum(0) - sizes)[used], sizes[used], whole)],
            self.clusters.argsort(stable=True),
            sizes,
        )

    def _lay(self, cells: Sequence[tuple[Tensor, ...]], members: Tensor, totals: Tensor) -> None:
        """A cell is a place and width on the axis, a first member, a size and a bound. All entities lead `members`."""
        self.members, self.anything, self.total = members, len(totals), totals.float()
        last = tuple(
            self.lookup.tensor([value]) for value in (self.anything, 1.0, 0, self.entities, 0.0)
        )  # accepts any entity
        self.edges, width, self.first, size, self.bound = map(torch.cat, zip(*cells, last))
        self.density, self.last = size / width, self.first + size - 1
        uniform = self.strategy.uniform_share if self.settings.uniform_share is None else self.settings.uniform_share
        gives_up = (1 - self.total / self.entities) ** (self.settings.rejections or torch.inf)
        self.share = uniform + (1 - uniform) * gives_up
