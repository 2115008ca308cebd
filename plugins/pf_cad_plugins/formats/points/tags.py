"""What the operator's codes and notes say that a shot is."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import takewhile

from pf_cad.model import OpeningKind
from pf_cad.recognise import Vocabulary
from pf_cad_plugins.formats.points.cells import words_in

OPENING_TAGS: tuple[OpeningKind, ...] = ("door", "window", "opening")
# Beside the words for doors and windows that drawings use; in lower case and without accents.
TAGS = {
    "no shot": "tool station stn standpunkt setup vtarget total sum summe gesamt totale toplam",
    "door": "kapi",
    "window": "pencere",
    "corner": "floor corner outline zemin boden ecke sol coin suelo esquina pavimento angolo vloer"
    " hoek",
    "other": "socket switch outlet plumbing pipe lamp light radiator drain vent kontak tesisat"
    " steckdose schalter lampe leuchte heizkorper abfluss prise radiateur enchufe radiador presa"
    " stopcontact",
    "overhead": "ceiling height decke hohe raumhohe plafond techo soffitto tavan",
}
# What follows one of these only says where the shot is: "corner by the door".
PREPOSITIONS = (
    "by near beside next behind at under above opposite before after from bei beim neben hinter"
    " unter uber pres derriere cote sous junto cerca detras vicino accanto dietro naast bij achter"
)
_SIDE_OF = re.compile(r"\b(left|right) of\b|\b(links|rechts) (der|vom|von|van)\b")


def tagger(vocabulary: Vocabulary) -> Callable[[Sequence[str]], str]:
    """A function from a shot's labels to a key of TAGS, a kind of opening, or ""."""

    @cache
    def tags_in(label: str) -> set[str]:
        words = words_in(label)
        head = list(takewhile(lambda word: word not in PREPOSITIONS.split(), words))
        head = _SIDE_OF.split(" ".join(head))[0].split()
        role = vocabulary.role(label if len(head) == len(words) else " ".join(head))
        found = {tag for tag, names in TAGS.items() if not set(head).isdisjoint(names.split())}
        if "corner" in found:  # of a nurses' station, say
            found.discard("no shot")
        if role in (*OPENING_TAGS, "room"):
            found.add("corner" if role == "room" else role)
        return found

    # The numbers of points would defeat the cache, but a profile may give a meaning to any code.
    keeps_numbers = bool(vocabulary.profile.layers)

    def tag_of(labels: Sequence[str]) -> str:
        found = set[str]().union(
            *(tags_in(each if keeps_numbers else re.sub(r"\d+", "0", each)) for each in labels)
        )
        # A jamb on the floor's layer is a jamb.
        order = "no shot", *OPENING_TAGS, "other", "corner", "overhead"
        return next((tag for tag in order if tag in found), "")

    return tag_of
