"""Imports run one way: training, then plugins, then the core."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, node.module


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("pf_cad", ("pf_cad_plugins", "pf_cad_training", "torch", "ezdxf", "lxml")),
        ("plugins", ("pf_cad_training", "pf_cad.cli", "pf_cad.registry", "pf_cad.jobs")),
        (
            "pf_cad/assemble",
            ("pf_cad.recognise", "pf_cad.arranging", "pf_cad.registry", "pf_cad.cli", "click"),
        ),
        ("pf_cad/recognise", ("pf_cad.assemble", "pf_cad.registry", "pf_cad.cli", "click")),
    ],
)
def test_a_layer_imports_nothing_above_it(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [(path.name, name) for path, name in found if name.startswith(forbidden)] == []
