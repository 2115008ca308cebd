"""What a PDF's dictionaries say: its layers, and each page's size, unit, scale and annotations."""

import io
import re
import zlib
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import pypdf
from pypdf.generic import DictionaryObject, NameObject, NumberObject, StreamObject

from pf_cad.errors import InputError
from pf_cad.limits import DEEPEST_NESTING, MOST_CONTENT_BYTES, MOST_ENTITIES
from pf_cad.model import METRES_PER_UNIT

LAYER_KEY = "PfcadLayer"
MM_PER_POINT = 25.4 / 72
HIDDEN_FLAGS = 0b100010  # of an annotation: Hidden and NoView
GRADIENT = 2  # a type of pattern
COLOURED_TILING = {NameObject(key): NumberObject(1) for key in ("/PatternType", "/PaintType")}
SCALE_DIGITS = 4  # significant; a measure dictionary rounds its factor
TOO_LARGE = "holds too much to be read; choose one page with --page, or print only the plan"

_ENTITY = re.compile(rb"(?:\s(?:m|re)|T[jJ]|Do)\s")  # the start of a subpath, a text or an object
_USE = re.compile(rb"(/[^\s/\[\]<>()]+)\s+Do\b")


class Layer(NamedTuple):
    """An optional content group."""

    name: str = ""
    hidden: bool = False


class Annotation(NamedTuple):
    """A comment or markup that lies on a page."""

    kind: str  # its subtype, such as "Square"
    author: str
    text: str
    box: tuple[float, ...]  # two opposite corners, in the page's own coordinates
    layer: Layer


class PageFacts(NamedTuple):
    """What a page's dictionary says."""

    number: int  # from 1
    mm_per_unit: float  # of paper
    ratios: frozenset[float | None]  # the n of 1:n of each viewport; None if it names no unit
    annotations: list[Annotation]


class _Size(NamedTuple):
    """How much a content stream holds, with its forms expanded."""

    entities: int
    length: int  # bytes


class Structure:
    """A PDF's dictionaries.

    PDFium does not say whether a layer is off, nor which layer a form is on. It does show the
    parameters of marked content, so each use of a layer is tagged with its index in `layers`.
    It also reports a gradient as white, and a tiling as grey, so gradients are tagged as tilings.
    """

    def __init__(self, reader: pypdf.PdfReader) -> None:
        self.layers: list[Layer] = []
        self.is_tagged = False
        self._reader = reader
        self._sizes: dict[int, _Size] = {}
        self._total = _Size(0, 0)
        view = _entry(_entry(reader.root_object, "/OCProperties", {}), "/D", {})
        self._is_on_by_default = _entry(view, "/BaseState", "/ON") != "/OFF"
        self._states = {
            id(group.get_object()): state == "/ON"
            for state in ("/ON", "/OFF")
            for group in _entry(view, state, [])
        }

    def page(self, index: int) -> PageFacts:
        """The facts of a page. Raises InputError once the pages hold more than the limits allow."""
        page = self._reader.pages[index]
        try:
            content = b"\n".join(_unpacked(part) for part in _listed(page, "/Contents"))
            size = self._size(content, _entry(page, "/Resources", {}), 0)
        except pypdf.errors.LimitReachedError as error:
            raise InputError(TOO_LARGE) from error
        self._total = _checked_sum(self._total, size)
        unit = MM_PER_POINT * float(_entry(page, "/UserUnit", 1))
        ratios = frozenset(_ratio(viewport, unit) for viewport in _listed(page, "/VP"))
        annotations = [self._annotation(each) for each in _listed(page, "/Annots")]
        return PageFacts(index + 1, unit, ratios, annotations)

    def tagged(self) -> bytes:
        """The file, with tags on the pages that `page` was asked for."""
        copy = io.BytesIO()
        pypdf.PdfWriter(clone_from=self._reader).write(copy)
        return copy.getvalue()

    def _size(self, content: bytes, resources: Any, depth: int) -> _Size:
        """The size of a content stream, found without expanding any form. It also adds tags."""
        if depth > DEEPEST_NESTING:
            raise InputError(f"nests forms endlessly or over {DEEPEST_NESTING} deep; print it anew")
        self._tag_resources(resources)
        entities = sum(1 for _ in islice(_ENTITY.finditer(content), MOST_ENTITIES + 1))
        size = _Size(entities, len(content))
        for name, count in Counter(_USE.findall(content)).items():
            key = NameObject.unnumber(name).decode(errors="replace")
            form = _entry(_entry(resources, "/XObject", {}), key, {})
            if _entry(form, "/Subtype", "") != "/Form":
                continue
            if id(form) not in self._sizes:
                own = _entry(form, "/Resources", resources)
                self._sizes[id(form)] = self._size(_unpacked(form), own, depth + 1)
                self._tag_form(form)
            size = _checked_sum(size, self._sizes[id(form)], count)
        return size

    def _tag_resources(self, resources: Any) -> None:
        for group in (each.get_object() for each in _entry(resources, "/Properties", {}).values()):
            if _entry(group, "/Type", "") in ("/OCG", "/OCMD") and f"/{LAYER_KEY}" not in group:
                group[NameObject(f"/{LAYER_KEY}")] = NumberObject(self._number(group))
        for pattern in (each.get_object() for each in _entry(resources, "/Pattern", {}).values()):
            if _entry(pattern, "/PatternType", 0) == GRADIENT:
                pattern.update(COLOURED_TILING)
                self.is_tagged = True

    def _tag_form(self, form: StreamObject) -> None:
        if group := _entry(form, "/OC", None):
            start = f"/OC <</{LAYER_KEY} {self._number(group)}>> BDC\n".encode()
            content = start + form.get_data() + b"\nEMC"
            if "/Filter" in form:  # pypdf writes no other filter
                form[NameObject("/Filter")] = NameObject("/FlateDecode")
                form.pop("/DecodeParms", None)
            form.set_data(content)

    def _number(self, group: DictionaryObject) -> int:
        self.layers.append(self._layer(group))
        self.is_tagged = True
        return len(self.layers) - 1

    def _layer(self, group: Any) -> Layer:
        """The layer of an optional content group, or of a rule on several of them."""
        if _entry(group, "/Type", "") != "/OCMD":
            return Layer(_text(group, "/Name"), not self._is_on(group))
        members = _listed(group, "/OCGs")
        states = [self._is_on(member) for member in members]
        policies = {"/AllOn": all(states), "/AnyOff": not all(states), "/AllOff": not any(states)}
        is_on = not members or policies.get(_entry(group, "/P", "/AnyOn"), any(states))
        if expression := _entry(group, "/VE", None):
            is_on = self._is_on(expression)
        return Layer(_text(members[0], "/Name") if members else "", not is_on)

    def _is_on(self, item: Any) -> bool:
        """The state of a group, or the value of a visibility expression, as the file opens."""
        if not isinstance(item, list):
            return self._states.get(id(item), self._is_on_by_default)
        states = [self._is_on(each.get_object()) for each in item[1:]]
        return {"/And": all(states), "/Or": any(states), "/Not": not any(states)}[item[0]]

    def _annotation(self, item: DictionaryObject) -> Annotation:
        layer = self._layer(item["/OC"]) if "/OC" in item else Layer()
        if int(_entry(item, "/F", 0)) & HIDDEN_FLAGS:
            layer = layer._replace(hidden=True)
        box = tuple(float(each.get_object()) for each in _entry(item, "/Rect", []))
        kind = _text(item, "/Subtype").removeprefix("/")
        return Annotation(kind, _text(item, "/T"), _text(item, "/Contents"), box, layer)


def _unpacked(stream: StreamObject) -> bytes:
    """A stream's content. Raises zlib.error for damage that both libraries would pass over."""
    if _entry(stream, "/Filter", "") in ("/FlateDecode", ["/FlateDecode"]):
        packed = StreamObject.get_data(stream)
        if len(zlib.decompressobj().decompress(packed, MOST_CONTENT_BYTES)) == MOST_CONTENT_BYTES:
            raise InputError(TOO_LARGE)
    return stream.get_data()


def _checked_sum(size: _Size, more: _Size, count: int = 1) -> _Size:
    total = _Size(size.entities + count * more.entities, size.length + count * more.length)
    if total.entities > MOST_ENTITIES or total.length > MOST_CONTENT_BYTES:
        raise InputError(TOO_LARGE)
    return total


def _ratio(viewport: DictionaryObject, mm_per_unit: float) -> float | None:
    """The n of 1:n that a viewport's measure dictionary gives. AutoCAD's names no unit."""
    measure = _entry(viewport, "/Measure", {})
    across, up = (next(iter(_listed(measure, axis)), None) for axis in ("/X", "/Y"))
    metres = METRES_PER_UNIT.get(_text(across, "/U").strip().lower())
    factor = float(_entry(across, "/C", 0))
    if not metres or factor <= 0 or (up and up != across):
        return None
    return float(f"{factor * metres / METRES_PER_UNIT['mm'] / mm_per_unit:.{SCALE_DIGITS}g}")


def _entry(dictionary: Any, key: str, default: Any) -> Any:
    """A dictionary's value, with any reference followed, or the default if it has none."""
    value = dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None
    return default if pypdf.generic.is_null_or_none(value) else value


def _listed(dictionary: Any, key: str) -> list[Any]:
    """The dictionaries or streams under a key that may hold one of them or an array."""
    value = _entry(dictionary, key, [])
    items = [each.get_object() for each in value] if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _text(dictionary: Any, key: str) -> str:
    value = _entry(dictionary, key, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
