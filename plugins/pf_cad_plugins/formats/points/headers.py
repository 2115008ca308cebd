"""The headers of a list of points, in several languages."""

from pf_cad_plugins.common.cells import UNIT_WORDS, words_in

# In lower case and without accents. Cyrillic has letters that look like x and y.
HEADERS = {
    "x": "x \u0445 e east easting rechtswert rechts rw ost est este oost",
    "y": "y \u0443 n north northing hochwert hoch hw nord norte noord",
    "z": "z h height elev elevation hohe hoehe hauteur altura cota quota altezza hoogte kot",
    "room": "room raum piece local habitacion estancia stanza vano ruimte kamer oda",
}
STOREY_HEADERS = "storey story floor level geschoss etage ebene niveau planta piano verdieping"


def header_match(cell: str) -> tuple[int, str] | None:
    """How loosely a cell matches a key of HEADERS, with 0 for exactly, and that key."""
    words = [word for word in words_in(cell) if word not in UNIT_WORDS]
    # A letter such as N means a number too, so it counts only alone, and for less than X or Y.
    usable = {word for word in words if word in "xyz" or len(word) > 1 or len(words) == 1}
    for key, names in HEADERS.items():
        if not usable.isdisjoint(names.split()):
            looseness = len(words) if words[0] in ("e", "n", "h") else len(words) - 1
            return looseness, key
    return None
