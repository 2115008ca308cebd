"""docs/api.md is the plugin API: it is current, and the built-ins and examples keep to it."""

import ast
import importlib
import re
import runpy
import tomllib

import pytest

from checkout import ROOT

GENERATOR = runpy.run_path(ROOT / "docs" / "make_api.py")
PUBLIC = GENERATOR["public_names"]()
PLUGINS = ROOT / "plugins" / "pf_cad_plugins"
ENTRY_POINTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
BUILT_INS = [name for name in ENTRY_POINTS["pfcad"].values() if name.startswith("pf_cad_plugins")]


def imports_in(source):
    """Each module of ours that some code imports, with the name that it takes from it, if any."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from ((node.module, alias.name) for alias in node.names)


def unlisted_in(source):
    return [
        f"{module}.{name}"
        for module, name in imports_in(source)
        if module.split(".")[0] == "pf_cad" and name not in PUBLIC.get(module, ())
    ]


def sources_of(package):
    path = PLUGINS.joinpath(*package.split(".")[1:])
    paths = path.rglob("*.py") if path.is_dir() else [path.with_suffix(".py")]
    return [each.read_text("utf-8") for each in paths]


def test_the_page_is_current():
    current = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert current == GENERATOR["page"](), "run python docs/make_api.py"


def test_every_listed_name_can_be_imported():
    listed = [(module, name) for module, names in PUBLIC.items() for name in names]
    assert [pair for pair in listed if not hasattr(importlib.import_module(pair[0]), pair[1])] == []


def test_an_unlisted_import_is_caught():
    source = "from pf_cad import Piece, pipeline\nfrom pf_cad.assemble.rooms.beam import Beam"
    assert unlisted_in(source) == ["pf_cad.pipeline", "pf_cad.assemble.rooms.beam.Beam"]


@pytest.mark.parametrize("package", [*BUILT_INS, "pf_cad_plugins.common"])
def test_a_built_in_uses_only_the_api_and_no_other_plugin(package):
    sources, allowed = sources_of(package), (f"{package}.", "pf_cad_plugins.common.")
    assert sources and [name for source in sources for name in unlisted_in(source)] == []
    imported = {f"{module}.{name}" for source in sources for module, name in imports_in(source)}
    assert [n for n in imported if n.startswith("pf_cad_") and not n.startswith(allowed)] == []


def test_the_examples_of_plugins_use_only_the_api():
    sources = [path.read_text("utf-8") for path in (ROOT / "examples").glob("*/*.py")]
    sources += re.findall("```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    assert len(sources) > 3 and [name for source in sources for name in unlisted_in(source)] == []


def test_every_public_definition_has_a_docstring():
    def undocumented(body):
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                if not ast.get_docstring(node):
                    yield node.name
                if isinstance(node, ast.ClassDef):
                    yield from (f"{node.name}.{name}" for name in undocumented(node.body))

    paths = [
        path for top in ("pf_cad", "plugins", "training") for path in (ROOT / top).rglob("*.py")
    ]
    found = {path: [*undocumented(ast.parse(path.read_text("utf-8")).body)] for path in paths}
    assert {str(path.relative_to(ROOT)): names for path, names in found.items() if names} == {}
