"""The commands for researchers: sample, fetch and reproduce."""

from typing import Any

from kgfuzzy.cli import output
from kgfuzzy.cli.app import Format, Predicate, Top, command
from kgfuzzy.cli.models import sampling
from kgfuzzy.dataset import Dataset


@command(drawn=sampling)
def sample(
    data: Dataset, drawn: dict[str, Any], top: Top = 20, predicate: Predicate = None, format: Format = "table"
) -> None:
    """Print negatives with the membership of the entity that was put in.

    \b
    Examples:
      kgfuzzy sample --sampler hybrid-fuzzy -p ex:eats
    """
    output.show(data.sample(top, predicate, **drawn), format)
