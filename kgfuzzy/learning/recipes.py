"""The settings of a training run. A recipe is one value of them."""

from dataclasses import dataclass, fields
from typing import Any

from kgfuzzy.errors import UsageError
from kgfuzzy.learning.models import MODELS
from kgfuzzy.learning.strategies import STRATEGIES
from kgfuzzy.settings import choose, require

LITERAL_SCORES = ("off", "linear", "exponential")  # none, equation 12, equation 13


@dataclass(frozen=True)
class Settings:
    recipe: str = "default"
    model: str = "rotate"
    dimension: int = 128
    literals: bool = False  # the LiteralE gate of equation 17
    ranked_numbers: bool = True  # embed a number's rank within its predicate, not its value
    reciprocal: bool = True  # each direction of a predicate has its own vector, and each fact trains both
    norm: int = 2
    unit_length: bool = False
    scale: float = 1.5  # of a distance
    spread: float | None = 0.02  # of the initial vectors; None for Xavier's

    sampler: str = "fuzzy"
    negatives: int = 64
    uniform_share: float | None = None  # None for the sampler's own
    rejections: int | None = None  # after so many, any entity is taken
    lambda_cut: bool = False
    literal_score: str = "off"

    loss: str = "softmax"
    squared_penalty: float = 0.0  # on the mean square of a step's vectors
    cubed_penalty: float = 0.0  # on the sum of cubes of both tables
    pull: float = 0.06  # after each epoch, the share of the way to the mean of its kind that an entity moves
    optimiser: str = "adagrad"
    rate: float = 0.4
    chunk: int = 64  # facts that share their negatives
    batch: int | None = None  # facts in a step; None grows it with the graph
    epochs: int = 60
    patience: int = 3  # validations without a gain before training stops; 0 never validates
    seed: int = 0

    evidence: bool = True
    refit: bool = True
    missing_share: float | None = None  # None estimates it

    def __post_init__(self) -> None:
        choose("model", self.model, MODELS)
        choose("sampler", self.sampler, STRATEGIES)
        choose("literal-score", self.literal_score, LITERAL_SCORES)
        choose("loss", self.loss, ("softmax", "margin", "softplus"))
        choose("optimiser", self.optimiser, ("adagrad", "adam"))
        require(2 <= self.dimension <= 4096 and self.dimension % 2 == 0, "dimension", self.dimension, "even, 2 to 4096")
        require(1 <= self.negatives <= 8192, "negatives", self.negatives, "1 to 8192")
        require(self.batch is None or self.batch >= 1, "batch", self.batch, "1 or more")
        require(self.chunk >= 1, "chunk", self.chunk, "1 or more")
        require(self.epochs >= 0, "epochs", self.epochs, "0 or more")
        require(0 < self.rate <= 10, "rate", self.rate, "above 0 and at most 10")
        require(0 <= self.seed < 2**32, "seed", self.seed, "0 to 4294967295")
        require(
            self.uniform_share is None or 0 <= self.uniform_share <= 1, "uniform_share", self.uniform_share, "0 to 1"
        )
        require(
            self.missing_share is None or 0 < self.missing_share < 1,
            "missing_share",
            self.missing_share,
            "between 0 and 1",
        )


PAPER = {
    "model": "transe",
    "dimension": 100,
    "ranked_numbers": False,
    "reciprocal": False,
    "spread": None,
    "scale": 1.0,
    "pull": 0.0,
    "sampler": "standard-fuzzy",
    "negatives": 1,
    "rejections": 100,
    "literal_score": "linear",
    "squared_penalty": 1e-4,
    "optimiser": "adam",
    "rate": 0.001,
    "chunk": 1,
    "batch": 128,
    "epochs": 100,
    "patience": 0,
    "evidence": False,
    "refit": False,
}
# For each recipe: its values, those for the models that score by distance, and those for the rest.
RECIPES: dict[str, tuple[dict[str, Any], ...]] = {
    "default": ({}, {}, {"spread": 0.5, "rate": 0.1, "pull": 0.15}),
    "paper": (PAPER, {"norm": 1, "unit_length": True, "loss": "margin"}, {"loss": "softplus", "cubed_penalty": 0.001}),
}


def resolved(recipe: str | None = None, **options: Any) -> Settings:
    """A recipe with some of its values changed. An option that is None keeps the recipe's."""
    recipe = recipe or "default"
    choose("recipe", recipe, RECIPES)
    known = [field.name for field in fields(Settings)]
    if unknown := options.keys() - known:
        raise UsageError(f"There is no setting '{min(unknown)}'. The settings are: {', '.join(known)}.")
    given = {name: value for name, value in options.items() if value is not None}
    common, distance, product = RECIPES[recipe]
    by_distance = MODELS[Settings(**common | given).model].distance
    return Settings(recipe, **common | (distance if by_distance else product) | given)
