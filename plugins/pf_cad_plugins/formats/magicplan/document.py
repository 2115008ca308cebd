"""The XML of a plan. Its y points down, and its points are turned already."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from pf_cad.errors import InputError, one_line
from pf_cad.files import read_bytes
from pf_cad.geometry import as_complex
from pf_cad.recognise.known import finite

Element = Any  # lxml's, whose class is private


def root_of(path: Path) -> Element:
    content, encoding = read_bytes(path), None
    if path.suffix.lower() == ".json":
        content = json.loads(content)["data"]["plan_detail"]["magicplan_format_xml"].encode()
        encoding = "utf-8"
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=encoding)
    try:
        root = etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(one_line(error.msg)) from error
    for element in root.iter("{*}*"):
        element.tag = etree.QName(element).localname
    return root


def item_of(element: Element) -> str:
    """Its path, since an export is all on one line."""
    return element.getroottree().getpath(element).removeprefix("/plan/")


def number(element: Element, name: str, default: float | None = None) -> float:
    text = element.get(name, default)
    if text is None:
        raise InputError(
            f"<{element.tag}> on line {element.sourceline} has no {name}; export it again"
        )
    return float(finite(text))


def corners_of(room: Element) -> np.ndarray:
    points = [(number(p, "snappedX"), number(p, "snappedY")) for p in room.iterfind("point")]
    return (as_complex(points) + complex(number(room, "x"), number(room, "y"))).conj()
