"""A `.rooms` file: {"rooms": [{"name", "outline": [[x, y], ...], "doors": [[a, b], ...]}]}."""

import json
from collections.abc import Sequence
from pathlib import Path

from pf_cad import Arrangement, InputError, Opening, Piece, Survey
from pf_cad.files import BLANK_SEAL
from pf_cad.hooks import Option, Options, Reader, Writer, hookimpl


def read(paths: Sequence[Path], options: Options) -> Survey:
    try:
        pieces = tuple(
            Piece(
                id=str(number),
                name=room["name"],
                outline=tuple((x, y) for x, y in room["outline"]),
                openings=tuple(Opening("door", tuple(a), tuple(b)) for a, b in room["doors"]),
            )
            for number, room in enumerate(json.loads(paths[0].read_bytes())["rooms"], 1)
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{paths[0]}: is not a list of rooms ({error}); correct it") from error
    return Survey(pieces)


def render(survey: Survey, arrangement: Arrangement, options: Options) -> bytes:
    rooms = [
        {
            "name": piece.name,
            "outline": piece.outline,
            "doors": [[o.start, o.end] for o in piece.openings if o.kind != "window"],
        }
        for piece in arrangement.placed(survey)
    ]
    return json.dumps({"rooms": rooms, "seal": BLANK_SEAL}, indent=options["indent"]).encode()


@hookimpl
def pfcad_readers() -> list[Reader]:
    return [Reader(name="rooms", api_version=1, suffixes=(".rooms",), read=read)]


@hookimpl
def pfcad_writers() -> list[Writer]:
    options = (Option("indent", "Spaces to indent a .rooms file by.", int),)
    return [
        Writer(name="rooms", api_version=1, suffixes=(".rooms",), render=render, options=options)
    ]
