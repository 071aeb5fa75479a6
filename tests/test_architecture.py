import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "kgfuzzy"
# Each may import only those before it.
FLOW = """errors progress terms xsd arrays reach settings names results example reading store sources statistics
verdicts inventory preparing learning evidence trained training answers sampling publishing
model dataset paper cli __init__ __main__""".split()  # noqa: SIM905
TORCH_FROM = FLOW.index("learning")


def imported(node):
    """The modules that run-time code imports, also inside functions."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


@pytest.mark.parametrize("stage", sorted({path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}))
def test_imports_run_one_way(stage):
    place = FLOW.index(stage.removesuffix(".py"))
    for path in [PACKAGE / stage] if stage.endswith(".py") else (PACKAGE / stage).rglob("*.py"):
        for module in imported(ast.parse(path.read_text(encoding="utf-8"))):
            top, _, rest = module.partition(".")
            assert top != "kgfuzzy" or FLOW.index(rest.split(".")[0]) <= place, f"{path.name} imports {module}"
            assert top != "torch" or place >= TORCH_FROM, f"{path.name} imports torch"
            if stage in ("learning", "evidence", "answers"):
                assert not module.startswith(("kgfuzzy.store", "kgfuzzy.sources")), f"{path.name} reaches the store"


def test_the_command_line_starts_without_the_heavy_libraries():
    probe = "import sys, kgfuzzy.cli; print(sorted({'torch', 'numpy', 'rdflib'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"
