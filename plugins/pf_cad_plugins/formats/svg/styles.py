"""The CSS cascade: what an SVG file's style sheets and attributes declare for each element."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import cssselect2
import tinycss2

from pf_cad_plugins.formats.svg.document import Element, tag_of

# Properties that may be given as attributes, and that bear on how lines and text are drawn.
PRESENTATION = (
    *("stroke", "stroke-width", "stroke-dasharray", "visibility", "display", "opacity"),
    *("transform-origin", "transform-box", "clip-path", "mask"),
    *("fill", "color", "font-size", "text-anchor", "dominant-baseline"),
)


class Declaration(NamedTuple):
    """One property of a CSS rule or a `style` attribute."""

    name: str
    value: str
    important: bool


class Styles:
    """The style sheets of one document, compiled and matched to its elements."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._matcher = cssselect2.Matcher()
        self._from_sheets: dict[Element, list[Declaration]] = {}
        rules = list(_rules(root))
        self._has_rules = bool(rules)
        for rule in rules:
            with suppress(cssselect2.SelectorError):  # a browser drops such a rule too
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    self._matcher.add_selector(selector, _parsed(tinycss2.serialize(rule.content)))
        self.match_new_elements()

    def match_new_elements(self) -> None:
        """Match the style sheets against the elements that they have not been matched to yet."""
        if not self._has_rules:
            return
        for wrapper in cssselect2.ElementWrapper.from_xml_root(self._root).iter_subtree():
            if wrapper.etree_element not in self._from_sheets:
                self._from_sheets[wrapper.etree_element] = [
                    declaration
                    for *_, pseudo_element, declarations in self._matcher.match(wrapper)
                    if not pseudo_element
                    for declaration in declarations
                ]

    def of(self, element: Element) -> dict[str, str]:
        """The element's own properties, without those that it inherits."""
        found = {name: value for name, value in element.items() if name in PRESENTATION}
        declared = [*self._from_sheets.get(element, ()), *_parsed(element.get("style", ""))]
        declared.sort(key=lambda each: each.important)
        found |= {name: value for name, value, _ in declared}
        return {name: value.strip() for name, value in found.items() if value.strip() != "inherit"}


def override(element: Element, declarations: str) -> None:
    """Append declarations to an element's `style`, where they outrank attributes and sheets."""
    element.set("style", f"{element.get('style', '').rstrip('; ')};{declarations}".lstrip(";"))


def _rules(root: Element) -> Iterator[Any]:
    """The rules of a document's style sheets that apply on a screen."""
    for sheet in ("".join(each.itertext()) for each in root.iter() if tag_of(each) == "style"):
        for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True):
            is_media = rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content
            is_shown = is_media and tinycss2.serialize(rule.prelude).strip() in ("screen", "all")
            inner = tinycss2.parse_rule_list(rule.content) if is_shown else [rule]
            yield from (each for each in inner if each.type == "qualified-rule")


@lru_cache(maxsize=4096)
def _parsed(text: str) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(each.lower_name, tinycss2.serialize(each.value), each.important)
        for each in tinycss2.parse_blocks_contents(text, skip_comments=True)
        if each.type == "declaration"
    )
