"""Sizes past which input is refused, set well above what a real survey needs.

pfcad itself checks the size of each file and the number of rooms. A reader checks the rest as it
goes, before it spends the time or memory, and raises an InputError.
"""

__all__ = [
    "DEEPEST_NESTING",
    "MOST_CONTENT_BYTES",
    "MOST_ENTITIES",
    "MOST_FRAGMENTS",
    "MOST_PIXELS",
    "MOST_POINTS",
    "MOST_ROOMS",
    "MOST_ROWS",
    "MOST_SURFACES",
    "MOST_TILES",
    "MOST_TRIANGLES",
    "MOST_WALLS",
    "MOST_XML_ENTITIES",
    "WIDEST_MESH",
]

MOST_FILE_BYTES = 200_000_000  # of one input
MOST_FILES = 50_000  # in one job's folder and its subfolders
MOST_ENTITIES = 1_000_000  # in one file, with its blocks and `use` elements expanded
DEEPEST_NESTING = 32  # of blocks, of `use` elements, or of the forms of a PDF
MOST_CONTENT_BYTES = 75_000_000  # of the pages of one PDF, unpacked and with their forms expanded
MOST_XML_ENTITIES = 100  # declared in one XML file
MOST_ROOMS = 5000  # in one job
MOST_TOLERANCE, MOST_SURVEY_ERROR = 2.0, 0.09  # metres; more is most likely meant in mm or cm
MOST_LOOSE_ROOMS = 300  # that are free to move, on one storey
MOST_LOOSE_OPENINGS = 1500  # that are free to meet, on one storey
MOST_FRAGMENTS = 500  # in one job
MOST_TILES = 3500  # of one picture
MOST_PIXELS = 80_000_000  # of one picture
MOST_ALTERNATIVES = 20  # written beside one plan
MOST_TOML_BYTES = 1_200_000  # of hints, or of a profile
MOST_DRAWN_AREA = 500_000  # square metres of a drawing that are near lines which may be walls
MOST_CROSSINGS = 2_000_000  # of lines that may be walls
MOST_SURFACES = 20_000  # walls, doors and objects of one RoomPlan capture
MOST_POINTS = 20_000  # in one list from an instrument
MOST_ROWS = 20_000  # of one field book
MOST_WALLS = 60  # of one room in a field book
MOST_TRIANGLES = 6_000_000  # of one mesh
WIDEST_MESH = 120  # metres
