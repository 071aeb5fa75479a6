"""Progress and notices, on stderr. Off a terminal, only warnings are printed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def note(message: str) -> None:
    if sys.stderr.isatty():
        warn(message)


@contextmanager
def bar(title: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar while the block runs. Yields `advance(steps=1, detail="")`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn(title, markup=False), BarColumn(), TimeElapsedColumn()
    detail = TextColumn("{task.fields[detail]}", markup=False)
    hidden = not sys.stderr.isatty()
    with Progress(*columns, detail, console=Console(stderr=True), transient=True, disable=hidden) as progress:
        task = progress.add_task(title, total=total, detail="")
        yield lambda steps=1, detail="": progress.update(task, advance=steps, detail=detail)
