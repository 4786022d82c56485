"""Imports run one way: cli -> api -> driver -> rewrites -> emit -> analysis -> parsers."""

import ast
from functools import cache
from graphlib import TopologicalSorter

from s2s.rewrites.registry import PASSES
from tests.support.rewriting import ROOT

LAYERS = ["cache", "errors", "remarks", "options", "parsers", "analysis", "emit", "rewrites"]
LAYERS += ["driver", "api", "", "cli", "__main__"]


@cache
def imports():
    """For each module of s2s, those that it imports: anywhere, and if only for its types."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "s2s").rglob("*.py")
    }
    return {name: set(_imported(path, paths)) - {name} for name, path in paths.items()}


def _imported(path, modules):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found = (name if name in modules else node.module for name in names)
            yield from filter(modules.__contains__, found)


def part(module, depth):
    return [*module.split("."), "", ""][depth]


def edges():
    return [(module, other) for module, others in imports().items() for other in sorted(others)]


def test_no_layer_imports_a_higher_one():
    assert ("s2s.emit.editor", "s2s.analysis.refusal") in edges()
    rank = {module: LAYERS.index(part(module, 1)) for module in imports()}
    assert [(module, other) for module, other in edges() if rank[other] > rank[module]] == []


def test_no_pass_imports_another():
    passes = {each.name.replace("-", "_") for each in PASSES}
    assert passes <= {part(module, 2) for module in imports() if part(module, 1) == "rewrites"}
    crossing = [
        (module, other)
        for module, other in edges()
        if part(module, 1) == part(other, 1) == "rewrites" and part(other, 2) in passes
        if part(module, 2) not in (part(other, 2), "registry")
    ]
    assert crossing == []


def test_imports_form_no_circle():
    assert set(TopologicalSorter(imports()).static_order()) == set(imports())


def _tests_for(language, folder):
    """The places that compare something with a language's name."""
    for path in sorted((ROOT / "s2s" / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            sides = (node.left, *node.comparators) if isinstance(node, ast.Compare) else ()
            names = (each for side in sides for each in getattr(side, "elts", [side]))
            if any(getattr(each, "value", None) == language for each in names):
                yield f"{path.relative_to(ROOT)}:{node.lineno}"


def test_no_pass_tells_c_from_cxx():
    """Where they are spelled differently, emit/, the templates and call_chain/c/ know it."""
    folders = ("rewrites", "emit", "driver", "cli")
    assert [*_tests_for("fortran", "rewrites")]
    assert [place for each in folders for place in _tests_for("c", each)] == []
    assert [each for each in _tests_for("c++", "rewrites") if "call_chain/c/" not in each] == []
