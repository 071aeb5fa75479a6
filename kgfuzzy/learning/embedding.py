"""Vectors and their scores. Training, ranking and prediction all score through `Geometry`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from kgfuzzy.arrays import Array
from kgfuzzy.learning.models import MODELS
from kgfuzzy.learning.recipes import Settings
from kgfuzzy.statistics.graph import Scope

Tables = dict[str, Tensor]


def group_means(vectors: Tensor, groups: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The (count, dimension) mean of each group's vectors, and (count, 1) whether the group has any."""
    sizes = torch.bincount(groups, minlength=count)[:, None]
    return vectors.new_zeros(count, vectors.shape[1]).index_add_(0, groups, vectors) / sizes.clamp(min=1), sizes > 0


class Nearness(torch.autograd.Function):
    """Minus `scale` times the Euclidean distances, through one matrix product and with few passes over the result."""

    @staticmethod
    def forward(context: Any, query: Tensor, candidates: Tensor, scale: float) -> Tensor:
        squares = (-2 * query) @ candidates.mT
        squares += query.norm(dim=-1, keepdim=True).square_()
        squares += candidates.norm(dim=-1).square_()[..., None, :]
        scores = squares.clamp_(min=1e-6).sqrt_().mul_(-scale)
        context.save_for_backward(query, candidates, scores)
        context.factor = scale**2
        return scores

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        query, candidates, scores = context.saved_tensors
        ratio, factor = gradient / scores, context.factor
        to_query = (query * ratio.sum(2, keepdim=True).mul_(factor)).baddbmm_(ratio, candidates, alpha=-factor)
        to_candidates = (candidates * ratio.sum(1)[..., None].mul_(factor)).baddbmm_(ratio.mT, query, alpha=-factor)
        return to_query, to_candidates, None


class Geometry:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.formula = settings, MODELS[settings.model]

    def scores(self, kept: Tensor, relation: Tensor, candidates: Tensor) -> Tensor:
        """(..., questions, candidates) for (..., questions, d), (..., 1, d) and (..., candidates, d) vectors."""
        query = self.formula.move(kept, relation)
        if not self.formula.distance:
            return query @ candidates.mT
        if self.settings.norm == 1:
            return torch.cdist(query, candidates, p=1) * -self.settings.scale
        return Nearness.apply(query, candidates, self.settings.scale)

    def entity_vectors(self, vectors: Tensor) -> Tensor:
        size = vectors.shape[-1]  # rms_norm is one kernel, where normalize is a dozen with its gradient
        return functional.rms_norm(vectors, [size], eps=1e-20) * size**-0.5 if self.settings.unit_length else vectors

    def relation_vectors(self, vectors: Tensor, row: Tensor) -> Tensor:
        """The vectors that move the kept entities of these rows, from those at `relation_index(row)`."""
        if not self.formula.angles:
            vectors = self.entity_vectors(vectors)
        if self.settings.reciprocal:
            return vectors
        return torch.where(row[..., None] % 2 == 1, self.formula.invert(vectors), vectors)

    def relation_index(self, row: Tensor) -> Tensor:
        return row if self.settings.reciprocal else row // 2


@dataclass
class Embedding:
    """A trained model."""

    geometry: Geometry
    entities: Tensor  # (entities, dimension)
    relations: Tensor  # (rows, width)

    def scores(self, row: int, kept: Array, candidates: Array | None = None) -> Tensor:
        """(questions, candidates) for all entities, a shared (candidates,) or each one's (questions, candidates)."""
        vectors = self.entities[kept]
        if candidates is None or candidates.ndim == 1:
            return self.geometry.scores(
                vectors, self.relations[row], self.entities if candidates is None else self.entities[candidates]
            )
        return self.geometry.scores(vectors[:, None], self.relations[row], self.entities[candidates])[:, 0]


class Parameters:
    """The tables that training changes, and the way from their rows to the vectors that are scored."""

    def __init__(
        self, settings: Settings, scope: Scope, device: torch.device, slots: tuple[Tensor, Tensor] | None
    ) -> None:
        entities, rows = scope.entities, scope.rows
        self.geometry, self.rows, self.slots = Geometry(settings), rows, slots
        size, angles = settings.dimension, self.geometry.formula.angles
        xavier = {"entities": entities + size, "relations": int(scope.facts[:, 1].max()) + 1 + size}
        shapes = {"entities": (entities, size), "relations": (rows // (2 - settings.reciprocal), size // (1 + angles))}
        bounds = {name: settings.spread or math.sqrt(6 / fan) for name, fan in xavier.items()}
        bounds |= {"relations": math.pi} if angles else {}
        if slots:  # both matrices of equation 17 side by side, over the entity, its slots and a constant
            shapes["gate"] = (size * (1 + slots[0].shape[1]) + 1, 2 * size)
            bounds["gate"] = math.sqrt(6 / (shapes["gate"][0] + size))
        self.tables: Tables = {}
        for number, (name, shape) in enumerate(shapes.items()):
            generator = torch.Generator().manual_seed(settings.seed * 3 + number)
            self.tables[name] = torch.empty(shape).uniform_(-bounds[name], bounds[name], generator=generator).to(device)
        if slots:
            self.tables["gate"][-1] = 0

    def entity_vectors(self, vectors: Tensor, entity: Tensor, tables: Mapping[str, Tensor]) -> Tensor:
        """What is scored for (n,) entities with these (n, dimension) rows."""
        if self.slots:
            places, values = self.slots
            literals = values.index_select(0, places[entity].flatten()).view(len(entity), -1)
            own, other, constant = tables["gate"].split([vectors.shape[1], literals.shape[1], 1])
            keep, update = torch.addmm(constant, vectors, own).addmm(literals, other).chunk(2, dim=1)
            vectors = torch.lerp(update.tanh(), vectors, keep.sigmoid())
        return self.geometry.entity_vectors(vectors)

    def embedding(self) -> Embedding:
        table = self.tables["entities"]
        entities = torch.arange(len(table), device=table.device).split(8192)
        row = torch.arange(self.rows, device=table.device)
        relations = self.geometry.relation_vectors(self.tables["relations"][self.geometry.relation_index(row)], row)
        return Embedding(
            self.geometry,
            torch.cat([self.entity_vectors(table[block], block, self.tables) for block in entities]),
            relations,
        )
