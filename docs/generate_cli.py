"""Writes docs/cli.md from the commands themselves. Run it after changing a command or an option."""

import inspect
import textwrap
from pathlib import Path
from typing import Any, get_args

from typer.main import get_command

from kgfuzzy.cli import app
from kgfuzzy.cli.app import dataset

PAGE = Path(__file__).with_name("cli.md")
COMMON = inspect.signature(dataset).parameters
INTRODUCTION = """\
# Command line

<!-- Written by `python docs/generate_cli.py`. Edit the commands, not this page. -->

Results go to stdout. Progress goes to stderr, and only on a terminal. The exit status is 0 on success, 2 for wrong
usage and 1 for any other failure. Give a term as an IRI, a prefixed name from the loaded files, an N-Triples literal
or an unambiguous label.

`kgfuzzy --version` prints the version, and `kgfuzzy --install-completion` sets up completion for your shell.
"""


def page() -> str:
    group: Any = get_command(app)
    commands = {name: group.commands[name] for name in group.list_commands(None)}
    index = [f"| [`{name}`](#{name}) | {command.short_help} |" for name, command in commands.items()]
    common = [parameter for parameter in commands["run"].params if parameter.name in COMMON]
    sections = [
        INTRODUCTION,
        "\n".join(["| Command | Does |", "|---|---|", *index, ""]),
        f"## Options of every command\n\n{table(commands['run'], common)}",
        *(section(name, command, {parameter.help for parameter in common}) for name, command in commands.items()),
    ]
    return "\n".join(sections)


def section(name: str, command: Any, common: set[str]) -> str:
    description, _, examples = command.help.replace("\b\n", "").partition("Examples:\n")
    own = [parameter for parameter in command.params if parameter.help not in common]
    examples = textwrap.dedent(examples).strip()
    return f"## {name}\n\n{description.strip()}\n\n```sh\n{examples}\n```\n\n{table(command, own)}"


def table(command: Any, parameters: list[Any]) -> str:
    described = (cells(parameter, command.callback.__annotations__[parameter.name]) for parameter in parameters)
    rows = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in described]
    return "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows, ""])


def choices(annotation: Any) -> list[str]:
    """The values of a `Literal`, however deep in the annotation it lies."""
    return [annotation] if isinstance(annotation, str) else [c for part in get_args(annotation) for c in choices(part)]


def cells(parameter: Any, annotation: Any) -> tuple[str, str, str]:
    if parameter.param_type_name == "argument":
        usage = parameter.name.upper() + "..." * (parameter.nargs < 0)
    else:
        value = parameter.metavar or "|".join(choices(annotation)) or parameter.name.upper()
        usage = ", ".join([*parameter.opts, *parameter.secondary_opts]) + f" {value}" * (not parameter.is_flag)
    unset = parameter.default is None or parameter.default is False
    default = "required" if parameter.required else "" if unset else f"`{parameter.default}`"
    return f"`{usage}`", default, parameter.help + (f" Or set `{parameter.envvar}`." if parameter.envvar else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
