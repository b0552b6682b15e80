"""Imports point down the layers, and never run in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
LAYERS = [
    ["_kernels"],
    ["foundations", "metrics"],
    ["models"],
    ["files", "resampling", "simulate"],
    ["plots", "report", "cli", "__main__"],
]
HEIGHT = {package: height for height, packages in enumerate(LAYERS) for package in packages}
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


GRAPH = {module: {name for name in imports(module) if name.startswith("omicsurv.")} for module in MODULES}


def test_imports_point_down():
    def height(module):
        return HEIGHT[module.split(".")[1]]

    assert not [
        (module, name) for module, names in GRAPH.items() for name in names if height(name) > height(module)
    ]


def test_no_import_runs_in_a_circle():
    assert set(TopologicalSorter(GRAPH).static_order()) >= set(MODULES)
