"""The commands for researchers: sample, fetch and reproduce."""

from typing import Annotated, Any

from typer import Argument, Option

from kgfuzzy.cli import output
from kgfuzzy.cli.app import Device, Format, Predicate, Top, command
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


@command()
def fetch(
    data: Dataset,
    graph: Annotated[
        str, Argument(help="aifb or mutag. It becomes the dataset of that name, unless --dataset gives another.")
    ],
    mirror: Annotated[str | None, Option(metavar="URL", help="Another address that serves the same files.")] = None,
    format: Format = "table",
) -> None:
    """Download, check and load one of the paper's splits.

    \b
    Examples:
      kgfuzzy fetch aifb
    """
    from kgfuzzy.paper import download

    output.show(
        download.fetch(
            Dataset(data.root, graph, timeout=data.timeout) if data.name == "default" and not data.endpoint else data,
            graph,
            mirror or download.ORIGIN,
        ),
        format,
    )


@command()
def reproduce(
    data: Dataset,
    table: Annotated[
        str, Argument(help="statistics (Table 1), paper (the grid), slides, or seeds (a study over three).")
    ] = "paper",
    graph: Annotated[list[str] | None, Option(help="Only aifb or mutag.")] = None,
    model: Annotated[list[str] | None, Option(help="Only transe or distmult.")] = None,
    sampler: Annotated[list[str] | None, Option(help="Only these samplers. Repeatable.")] = None,
    setting: Annotated[list[int] | None, Option(help="Only these of settings 1 to 4. Repeatable.")] = None,
    epochs: Annotated[int | None, Option(help="Fewer epochs than the paper's 100, for a quick look.")] = None,
    jobs: Annotated[int | None, Option(help="Cells to run at once. By default, one for each core, up to 8.")] = None,
    device: Device = None,
    format: Format = "table",
) -> None:
    """Run the paper's experiments and print the results beside the published ones. It resumes where it stopped.

    \b
    Examples:
      kgfuzzy reproduce --graph aifb --model transe --setting 1
      kgfuzzy reproduce slides
    """
    from kgfuzzy.paper.tables import reproduce

    output.show(
        reproduce(data.root, table, graph or (), model or (), sampler or (), setting or (), epochs, jobs, device),
        format,
    )
