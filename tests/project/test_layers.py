"""Imports run one way, even those that wait until they are used."""

import ast
from graphlib import TopologicalSorter

import pytest

from checkout import ROOT

PACKAGES = ("pf_cad", "plugins/pf_cad_plugins", "training/pf_cad_training")
MODULES = {
    ".".join(path.relative_to((ROOT / package).parent).with_suffix("").parts).removesuffix(
        ".__init__"
    ): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}
API = (
    "pf_cad.pipeline.read",
    "pf_cad.pipeline.arrange",
    "pf_cad.pipeline.write",
    "pf_cad.pipeline.format_detection",
    "pf_cad.pipeline.registry",
)
INNER = "pf_cad.cli", "pf_cad.batch", "pf_cad.pipeline.job"
APPLICATION = (*INNER, "pf_cad.commands", "pf_cad.correcting")


def imports_of(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


GRAPH = {module: set(imports_of(module)) for module in MODULES}


def within(module, layers):
    return any(f"{module}.".startswith(f"{layer}.") for layer in layers)


@pytest.mark.parametrize(
    ("layer", "forbidden"),
    [
        (
            "pf_cad",
            ("pf_cad_plugins", "pf_cad_training", "torch", "ezdxf", "lxml", "trimesh", "cv2"),
        ),
        ("pf_cad_plugins", ("pf_cad_training", *API, *INNER)),
        ("pf_cad.assemble", ("pf_cad.recognise", "pf_cad.report", "click", *API, *APPLICATION)),
        ("pf_cad.recognise", ("pf_cad.assemble", "pf_cad.report", "click", *API, *APPLICATION)),
        ("pf_cad.report", ("pf_cad.assemble", "pf_cad.recognise", "click", *API, *APPLICATION)),
        ("pf_cad.batch", ("pf_cad.cli", "click")),
        *((module, APPLICATION) for module in API),
    ],
)
def test_a_layer_imports_nothing_above_it(layer, forbidden):
    found = [
        (module, name) for module in MODULES if within(module, [layer]) for name in GRAPH[module]
    ]
    assert found and [pair for pair in found if within(pair[1], forbidden)] == []


def test_the_values_import_only_each_other():
    values = {
        "pf_cad.model",
        "pf_cad.pieces",
        "pf_cad.drawing",
        "pf_cad.strokes",
        "pf_cad.sheet_reading",
    }
    assert {name for module in values for name in GRAPH[module] if name in MODULES} <= values


def test_there_is_no_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) >= MODULES.keys()
