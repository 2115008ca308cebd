"""The options that the readers and the command share. This module imports nothing heavy."""

import re
from importlib.util import find_spec
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.hooks import Option

USUAL_CAMERA_HEIGHT = 1.6
CAMERA_HEIGHT = Option(
    "camera_height",
    "Of a photo or panorama, in metres above the floor.  [default: 1.6]",
    float,
    minimum=0.2,
    maximum=5,
)
ROOM_DEPTH = Option(
    "room_depth",
    "Metres from the wall that a photo faces to the one behind: 4.2, or hall=4.2;bath=2.",
)
ROOM_WIDTH = Option("room_width", "Likewise between the side walls, if a photo does not show both.")
SHORTEST, LONGEST = 0.5, 100  # metres, of a room


def require_libraries(subject: object) -> None:
    """Raise an `InputError` about `subject` unless the extra `photos` is installed."""
    if not (find_spec("cv2") and find_spec("huggingface_hub")):
        cure = 'run `pip install ".[photos]"` in the folder of pfcad'
        raise InputError(f"{subject}: a room's layout needs OpenCV and huggingface_hub; {cure}")


def length_for(path: Path, given: str | float | None, option: str) -> float | None:
    """One photo's length in metres, from an option such as "4.2" or "hall=4.2;bath=2".

    A bare number holds for every photo that is not named.
    """
    lengths = {}
    for part in filter(str.strip, str(given or "").split(";")):
        found = re.fullmatch(r"(?:(.*)=)?\s*(\d+(?:[.,]\d+)?)\s*m?\s*", part)
        if not found or not SHORTEST <= (length := float(found[2].replace(",", "."))) <= LONGEST:
            raise InputError(
                f"{option} {part} is no room's length; write metres, as 4.2 or hall=4.2"
            )
        lengths[(found[1] or "").strip().casefold()] = length
    for name in (path.name.casefold(), path.stem.casefold(), ""):
        if name in lengths:
            return lengths[name]
    return None
