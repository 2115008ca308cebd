"""Writes api.md beside this file, from the `__all__` and the docstrings of pf_cad's modules."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGE = Path(__file__).with_name("api.md")
INDENT = "    "
INTRODUCTION = """\
# Plugin API

This page lists every name that a plugin may import from pfcad, as version 1 of the plugin API.
The built-in plugins use no others. Whatever is not listed may change in any release.
[Plugins](plugins.md) explains how the parts fit together.

`python docs/make_api.py` writes this page from the source, so make changes there.
"""


class Module(NamedTuple):
    """The source of one module."""

    name: str
    lines: list[str]
    tree: ast.Module


@cache
def modules() -> dict[str, Module]:
    """Every module of the core, by its dotted name."""
    found = {}
    for path in (ROOT / "pf_cad").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        text = path.read_text("utf-8")
        found[name] = Module(name, text.splitlines(), ast.parse(text))
    return dict(sorted(found.items()))


@cache
def public_names() -> dict[str, list[str]]:
    """The `__all__` of each module that has one."""
    return {
        module.name: ast.literal_eval(node.value)
        for module in modules().values()
        for node in module.tree.body
        if isinstance(node, ast.Assign) and _defined_by(node) == ["__all__"]
    }


def page() -> str:
    """The text of api.md."""
    rows = [
        f"| [`{name}`](#{name.replace('.', '')}) | {_summary(modules()[name])} |"
        for name in public_names()
    ]
    table = "\n".join(["| Module | Holds |", "|---|---|", *rows, ""])
    return "\n".join([INTRODUCTION, table, *map(_section, public_names())])


def _summary(module: Module) -> str:
    return (ast.get_docstring(module.tree) or "").splitlines()[0]


def _section(name: str) -> str:
    """One module's docstring and stubs. A name from another public module is only pointed to."""
    module, borrowed = modules()[name], dict[str, list[str]]()
    own = dict[ast.stmt, Module]()
    for each in public_names()[name]:
        home, node = _definition(module, each)
        if home is not module and each in public_names().get(home.name, ()):
            borrowed.setdefault(home.name, []).append(f"`{each}`")
        else:
            own[node] = home
    in_order = sorted(own, key=lambda node: (own[node].name, node.lineno))
    stubs = "\n\n".join(_stub(own[node], node) for node in in_order)
    parts = [f"## {name}", ast.get_docstring(module.tree) or ""]
    for origin, names in borrowed.items():
        parts.append(textwrap.fill(f"It also has {', '.join(names)}, from `{origin}`.", 100))
    return "\n\n".join([*parts, f"```python\n{stubs}\n```\n"])


def _definition(module: Module, name: str) -> tuple[Module, ast.stmt]:
    """The statement that defines a name of a module, following imports within the core."""
    for node in module.tree.body:
        if name in _defined_by(node):
            return module, node
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return _definition(modules()[node.module or ""], name)
    raise KeyError(name)


def _defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
    return []


def _stub(module: Module, node: ast.stmt) -> str:
    """A definition as it is written, without the bodies of functions or anything private."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        first = node.lineno - 1
        while module.lines[first - 1].lstrip().startswith("#"):
            first -= 1
        return textwrap.dedent("\n".join(module.lines[first : node.end_lineno]))
    decorators = [f"@{ast.unparse(decorator)}" for decorator in node.decorator_list]
    head = textwrap.dedent("\n".join(module.lines[node.lineno - 1 : node.body[0].lineno - 1]))
    head = re.sub(r"(?m)^\s*#.*\n?", "", head).rstrip()
    body = []
    if docstring := ast.get_docstring(node):
        body.append(f'"""{docstring}\n"""' if "\n" in docstring else f'"""{docstring}"""')
    if isinstance(node, ast.ClassDef):
        body += _members(module, node)
    if not body:
        return "\n".join([*decorators, f"{head} ..."])
    return "\n".join([*decorators, head, textwrap.indent("\n".join(body), INDENT)])


def _members(module: Module, node: ast.ClassDef) -> list[str]:
    """The stubs of a class's public members, and of those from bases that are not listed."""
    stubs = {}  # by name, so that a member replaces the one that it overrides
    for home, base in [*_unlisted_bases(module, node), (module, node)]:
        for member in base.body:
            name = next(iter(_defined_by(member)), "_")
            if name == "__init__" or not name.startswith("_"):
                gap = "\n" if isinstance(member, ast.FunctionDef) else ""
                stubs[name] = gap + _stub(home, member)
    return list(stubs.values())


def _unlisted_bases(module: Module, node: ast.ClassDef) -> Iterator[tuple[Module, ast.ClassDef]]:
    listed = {name for names in public_names().values() for name in names}
    for name in sorted(set(map(ast.unparse, node.bases)) - listed):
        with suppress(KeyError):  # it is not one of ours
            home, base = _definition(module, name)
            if isinstance(base, ast.ClassDef):
                yield from _unlisted_bases(home, base)
                yield home, base


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
