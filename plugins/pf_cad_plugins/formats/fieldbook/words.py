"""What the words of a field book mean. They are in lower case, and without accents."""

import re

from pf_cad_plugins.common.cells import words_in

# Of the meanings that a header has, the first here wins: "Door sill height" is a sill.
FIELDS = {
    "notes": "note notes remark remarks comment comments description bemerkung notiz remarque",
    "sill": "sill cill brustung bruestung brh allege antepecho davanzale",
    "head": "head lintel sturz linteau dintel",
    "reveal": "reveal jamb laibung leibung tableau",
    "thickness": "thickness thick dicke starke wandstarke epaisseur espesor spessore dikte",
    "hinge": "hinge hinges hinged hung anschlag",
    "swing": "swing swings opens",
    "steps": "steps treads stufen",
    "offset": "offset position pos abstand decalage",
    "diagonal": "diagonal diagonals diag diagonale diagonaal",
    "angle": "angle winkel angulo angolo hoek",
    "depth": "depth deep projection tiefe profondeur",
    "height": "height ht ceiling hohe hoehe raumhohe hauteur altura altezza hoogte",
    "width": "width wide breadth breite largeur ancho anchura larghezza breedte",
    "length": "length len long distance lange laenge longueur largo longitud lunghezza lengte",
    "size": "size dimensions",
    "storey": "storey story floor level geschoss etage ebene niveau planta piano verdieping",
    "to": "to leads nach vers",
    "from": "from von",
    "wall": "wall side line wand seite mur cote pared muro lado parete lato muur",
    "room": "room space raum piece local habitacion estancia stanza vano ruimte kamer",
    "flat": "flat apartment wohnung appartement",
    "kind": "item kind type feature bauteil",
    "mark": "mark tag ref number no nr",
    "name": "name label",
    "units": "unit units einheit",
    "ignored": "area perimeter volume date id flache umfang surface",
}
KINDS = {
    "door": "door doors dr tur tuer porte puerta porta deur",
    "window": "window windows win fenster fenetre ventana finestra raam",
    "opening": "opening arch archway offnung durchgang ouverture hueco apertura doorgang",
    "stair": "stair stairs staircase flight treppe escalier escalera scala trap",
    "fitting": "fitting fixture",
}
SWINGS = {
    "in": "in inward inwards",
    "out": "out outward outwards",
    "both": "both",
    "slides": "slides sliding slide pocket",
    "folds": "folds folding bifold",
    "up": "up",  # of a stair, towards the end of its wall
    "down": "down",
}
OUTSIDE = "outside outdoors exterior street garden yard aussen exterieur"
RE_ENTRANT = "reentrant external reflex"  # a corner that points into the room, at 270 degrees
_ORDERS = {
    "anticlockwise": r"(anti|counter) ?clockwise|ccw|acw|gegen (den )?uhrzeigersinn|anti ?horai?r",
    "clockwise": r"clockwise|cw|uhrzeigersinn|horai?r",
}
_ORDER = re.compile("|".join(rf"\b(?P<{key}>{form})(e|io)?\b" for key, form in _ORDERS.items()))


def meaning_in(text: str, table: dict[str, str]) -> str | None:
    """The first key of a table that has a word in this text."""
    words = set(words_in(text))
    return next((key for key, own in table.items() if not words.isdisjoint(own.split())), None)


def orders_in(text: str) -> set[str]:
    """Each way round that a text speaks of: "clockwise" or "anticlockwise"."""
    words = " ".join(word for part in text.split() for word in words_in(part))
    return {key for found in _ORDER.finditer(words) for key in _ORDERS if found[key]}
