"""The named conditions and clues that `pfcad evaluate` offers. This imports no numpy."""

_CAREFUL = {"wall_error": 0.02, "door_error": 0.03}
_SCAN = {
    "wall_error": 0.04,
    "door_error": 0.08,
    "scale_error": 0.01,
    "doors_lost": 0.15,
    "windows_lost": 0.2,
    "false_doors": 0.12,
    "rooms_not_entered": 0.12,
}

# The fields of `Conditions` that each sets. The others are zero.
NAMED_CONDITIONS: dict[str, dict[str, float]] = {
    "survey": _CAREFUL,
    "rough": {"wall_error": 0.05, "door_error": 0.08, "doors_lost": 0.1, "names_lost": 1},
    "doorless": _CAREFUL | {"doors_lost": 1},
    "laser": {
        "wall_error": 0.005,
        "door_error": 0.01,
        "out_of_square": 0.015,
        "doors_over_frame": 0.3,
        "rooms_not_entered": 0.12,
    },
    "scan": _SCAN,
    "phone": _SCAN
    | {
        "face_error": 0.02,
        "doors_lost": 0.1,
        "false_doors": 0.25,
        "kinds_mistaken": 0.1,
        "rooms_not_entered": 0.25,
        "rooms_split": 0.5,
        "boundaries_unrecorded": 0.6,
        "guesses_marked": 1,
    },
    "once": _CAREFUL | {"doors_once": 1},
    "two-homes": _CAREFUL | {"homes": 2},
}

LAYOUTS = ("scattered", "squared", "upright", "compass", "sketch")
NUMBERINGS = ("none", "walk", "odd-even", "meaningless")
RECORDS = ("none", "true", "meaningless")  # how a survey gives swings, reveals and the like
USUAL_SPREAD = 1.5  # the factor by which a sketch pulls the rooms' centres apart
BUILDINGS = ("usual", "perimeter", "masonry", "flats", "floor")  # the kinds that can be generated
