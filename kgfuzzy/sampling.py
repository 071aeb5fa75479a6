"""The negative sampler for use in other training loops."""

from typing import Any

import torch
from torch import Tensor

from kgfuzzy.embedding import devices
from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.embedding.recipes import Settings
from kgfuzzy.embedding.sampler import Sampler
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.graph.directions import asks_subject, direction_of, predicate_of, reverse_of
from kgfuzzy.graph.graph import Graph
from kgfuzzy.graph.view import View
from kgfuzzy.results import Table


class NegativeSampler:
    """Triples are rows of (subject, predicate, object) positions in `entities` and `predicates`."""

    def __init__(self, graph: Graph, settings: Settings, device: str | None = None) -> None:
        if not len(graph.train):
            raise KgfuzzyError("The dataset has no facts to corrupt. Load some beside the schema and types.")
        self._graph, self._sampler = (
            graph,
            Sampler(Lookup(View(graph, complete=False), devices.chosen(device)), settings),
        )
        self.entities, self.predicates = graph.terms[: graph.entities], graph.predicates
        self.train, self.valid, self.test = map(torch.tensor, (graph.train, graph.valid, graph.test))

    def __call__(self, triples: Tensor, negatives: int = 1) -> Tensor:
        """(n, negatives, 3) corruptions of (n, 3) triples, on their device. None is a training fact."""
        limits = triples.new_tensor([len(self.entities), len(self.predicates), len(self.entities)])
        if triples.shape[1:] != (3,) or triples.is_floating_point() or ((triples < 0) | (triples >= limits)).any():
            raise UsageError("The sampler takes an (n, 3) tensor of positions in its `entities` and `predicates`.")
        sampler = self._sampler
        direction, given, answer = sampler.sides(
            triples.to(sampler.device, torch.int64).repeat_interleave(negatives, 0)
        ).T
        drawn = sampler.draw(sampler.bucket(direction, given, answer), 1, direction, given)[:, 0]
        if (stuck := drawn < 0).any():  # every entity is a known answer, so the other side has to go
            direction, given, answer = torch.where(
                stuck, torch.stack([reverse_of(direction), answer, given]), torch.stack([direction, given, answer])
            )
            drawn[stuck] = sampler.draw(
                sampler.bucket(direction, given, answer)[stuck], 1, direction[stuck], given[stuck]
            )[:, 0]
            if (drawn < 0).any():
                raise KgfuzzyError(
                    "Every corruption of one of these triples is a training fact. Leave that triple out."
                )
        s, o = torch.where(asks_subject(direction), torch.stack([drawn, given]), torch.stack([given, drawn]))
        return torch.stack([s, predicate_of(direction), o], 1).view(len(triples), negatives, 3).to(triples.device)

    def membership(self, triples: Tensor) -> Tensor:
        """(..., 2) the membership of the subject and of the object of (..., 3) triples."""
        s, p, o = triples.to(self._sampler.device).unbind(-1)
        return self._sampler.membership(
            torch.stack([direction_of(p, True), direction_of(p)], -1), torch.stack([s, o], -1)
        ).to(triples.device)

    def cluster(self, vectors: Tensor) -> None:
        """For `nearest`: cluster the (entities, dimension) vectors anew. Until then all entities are one cluster."""
        if self._sampler.strategy.clustered:
            self._sampler.cluster(vectors.detach())

    def examples(self, count: int, predicate: str | None = None) -> Table:
        """One negative each for so many random training facts."""
        graph, facts = self._graph, self.train
        if predicate:
            facts = facts[
                facts[:, 1] == graph.predicate_ids[graph.names.resolve(predicate, graph.predicate_ids, "predicate")]
            ]
        generator = torch.Generator().manual_seed(self._sampler.settings.seed)
        facts = facts[torch.randint(max(len(facts), 1), (count if len(facts) else 0,), generator=generator)]
        negatives, rows = self(facts)[:, 0], list[dict[str, Any]]()
        for fact, negative, fit in zip(facts.tolist(), negatives.tolist(), self.membership(negatives).tolist()):
            end = int(fact[0] == negative[0])
            details = {
                "side": ("subject", "object")[end],
                "replaced": graph.terms[fact[2 * end]],
                "membership": fit[end],
            }
            rows.append(dict(zip(("subject", "predicate", "object"), graph.triple(negative))) | details)
        return Table(rows, names=graph.names)
