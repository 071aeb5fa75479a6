"""Losses and optimisers, which a recipe names.

A loss takes (chunks, facts, candidates) scores, whose diagonal holds the true answers, a mask of the same shape
that is 1 for what is not a negative, and (chunks, facts, 1) weights, which are zero for padding. It returns its value
and its gradient by the scores, which takes half the passes that autograd would.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor, distributed
from torch.nn import functional
from torch.optim.adam import adam

from kgfuzzy.embedding.recipes import Settings
from kgfuzzy.embedding.vectors import Rows, Tables

Gradients = Sequence[Rows]


def softmax(scores: Tensor, masked: Tensor, weight: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
    """Sampled softmax. `drawn` (chunks, 1, candidates) is the log of how often each is expected in its chunk."""
    logits = (scores - drawn).sub_(masked, alpha=1e4)
    _true(logits).copy_(_true(scores))
    chances = logits.softmax(2)
    true = _true(chances)
    loss = -torch.xlogy(weight, true + 1e-30).sum()
    true -= 1
    return loss, chances.mul_(weight)


def margin(scores: Tensor, masked: Tensor, weight: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
    excess = (1 + scores - _true(scores)).relu()
    gradient = _shares(weight * (1 - masked)) * excess.sign()
    loss = (gradient * excess).sum()
    _true(gradient).sub_(gradient.sum(2, keepdim=True))
    return loss, gradient


def softplus(scores: Tensor, masked: Tensor, weight: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
    signed = _shares(weight * (1 - masked)) / 2
    _true(signed).sub_(_shares(weight), alpha=0.5)
    turned = scores * signed.sign()
    return (functional.softplus(turned) * signed.abs()).sum(), signed * turned.sigmoid()


def _true(values: Tensor) -> Tensor:
    """A (chunks, facts, 1) view of the true answers' values."""
    return values.diagonal(dim1=1, dim2=2)[..., None]


def _shares(weight: Tensor) -> Tensor:
    return weight / weight.sum().clamp(min=1)


LOSSES = {"softmax": softmax, "margin": margin, "softplus": softplus}


class Optimiser(Protocol):
    state: Tables

    def step(self, gradients: Gradients) -> None:
        """It must not write to the gradients: autograd may give two inputs one tensor."""


class RowAdagrad:
    """Adagrad with one accumulator for each row, which touches only the rows of the step."""

    def __init__(self, tables: Tables, settings: Settings) -> None:
        self.tables = tables
        self.rates = {name: settings.rate * (0.01 if name == "gate" else 1) for name in tables}
        self.state = {name: table.new_full((len(table),), 0.1) for name, table in tables.items()}

    def step(self, gradients: Gradients) -> None:
        for name, rows, gradient in gradients:
            self.state[name].index_add_(0, rows, gradient.norm(dim=1).square_(), alpha=1 / gradient.shape[1])
        for name, rows, gradient in gradients:
            sizes = self.state[name].index_select(0, rows).rsqrt_().mul_(-self.rates[name])
            self.tables[name].index_add_(0, rows, gradient * sizes[:, None])


class DenseAdam:
    """Adam on whole tables, as the paper trains. The cubed penalty covers whole tables too, so it is added here."""

    def __init__(self, tables: Tables, settings: Settings) -> None:
        self.tables, self.settings = tables, settings
        self.gradients = {name: torch.zeros_like(table) for name, table in tables.items()}
        self.state = {
            f"{part}.{name}": torch.zeros_like(t) for part in ("mean", "square") for name, t in tables.items()
        }
        self.state |= {f"steps.{name}": table.new_zeros(()) for name, table in tables.items()}

    def step(self, gradients: Gradients) -> None:
        if penalty := 3 * self.settings.cubed_penalty:
            for name in ("entities", "relations"):
                torch.abs(self.tables[name], out=self.gradients[name]).mul_(self.tables[name]).mul_(penalty)
        for name, rows, gradient in gradients:
            self.gradients[name].index_add_(0, rows, gradient)
        means, squares, steps = (
            [self.state[f"{part}.{name}"] for name in self.tables] for part in ("mean", "square", "steps")
        )
        adam(
            list(self.tables.values()), list(self.gradients.values()), means, squares, [], steps, fused=True,
            amsgrad=False, beta1=0.9, beta2=0.999, lr=self.settings.rate, weight_decay=0, eps=1e-8, maximize=False,
        )  # fmt: skip
        for name, rows, _ in gradients:
            self.gradients[name].index_fill_(0, rows, 0)


OPTIMISERS: dict[str, Callable[[Tables, Settings], Optimiser]] = {"adagrad": RowAdagrad, "adam": DenseAdam}


class Shared:
    """Gives every process the touched rows of all of them, so that their tables stay equal."""

    def __init__(self, inner: Optimiser) -> None:
        self.inner, self.state = inner, inner.state

    def step(self, gradients: Gradients) -> None:
        self.inner.step([Rows(name, _gathered(rows), _gathered(gradient)) for name, rows, gradient in gradients])


def _gathered(local: Tensor) -> Tensor:
    everyone = local.new_empty(distributed.get_world_size() * len(local), *local.shape[1:])
    distributed.all_gather(list(everyone.chunk(distributed.get_world_size())), local.contiguous())
    return everyone
