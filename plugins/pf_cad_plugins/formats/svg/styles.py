"""The CSS cascade: what an SVG file's style sheets and attributes declare for each element."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

from pf_cad_plugins.formats.svg.document import Element, tag_of

# Those that may be given as attributes, and that bear on where or whether a line is drawn.
PRESENTATION = (
    *("stroke", "stroke-width", "stroke-dasharray", "visibility", "display", "opacity"),
    *("transform-origin", "transform-box", "clip-path", "mask"),
)
Declarations = tuple[tuple[str, str, bool], ...]  # each name, value, and whether it is important


class Styles:
    def __init__(self, root: Element) -> None:
        matcher, rules = cssselect2.Matcher(), list(_rules(root))
        for rule in rules:
            with suppress(cssselect2.SelectorError):  # a browser drops such a rule too
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, _parsed(tinycss2.serialize(rule.content)))
        self._from_sheets = {
            wrapper.etree_element: [
                each for *_, pseudo, own in matcher.match(wrapper) if not pseudo for each in own
            ]
            for wrapper in (
                cssselect2.ElementWrapper.from_xml_root(root).iter_subtree() if rules else ()
            )
        }

    def of(self, element: Element) -> dict[str, str]:
        """The element's own properties, without those that it inherits."""
        found = {name: value for name, value in element.items() if name in PRESENTATION}
        declared = [*self._from_sheets.get(element, ()), *_parsed(element.get("style", ""))]
        found |= {name: value for name, value, _ in sorted(declared, key=lambda each: each[2])}
        return {name: value.strip() for name, value in found.items() if value.strip() != "inherit"}


def override(element: Element, declarations: str) -> None:
    """Let these count for the element, whatever its attributes and the style sheets say."""
    element.set("style", f"{element.get('style', '').rstrip('; ')};{declarations}".lstrip(";"))


def _rules(root: Element) -> Iterator[Any]:
    for sheet in ("".join(each.itertext()) for each in root.iter() if tag_of(each) == "style"):
        for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True):
            is_media = rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content
            is_shown = is_media and tinycss2.serialize(rule.prelude).strip() in ("screen", "all")
            inner = tinycss2.parse_rule_list(rule.content) if is_shown else [rule]
            yield from (each for each in inner if each.type == "qualified-rule")


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Declarations:
    return tuple(
        (each.lower_name, tinycss2.serialize(each.value), each.important)
        for each in tinycss2.parse_blocks_contents(text, skip_comments=True)
        if each.type == "declaration"
    )
