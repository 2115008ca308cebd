"""The account of one storey of a mesh: what its rooms explain, and what asks for review."""

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad.model import Piece
from pf_cad_plugins.formats.meshes.grid import Grid
from pf_cad_plugins.formats.meshes.outline import is_ragged
from pf_cad_plugins.formats.meshes.regions import SCAN_CRACK
from pf_cad_plugins.formats.meshes.rooms import THICKEST_WALL, Plan
from pf_cad_plugins.formats.meshes.storey import ABOVE_DOORS, EYE_LEVEL, ROW, Storey

# In metres:
MAX_SPARE_WALL = 4.0  # that may stand outside the rooms; a further room would have more
MAX_INNER_WALL = 1.5  # that may stand inside a room, as columns do
MAX_ROUGHNESS = 0.03  # about three times that of a poor scan
CLEAR_OF_WALLS = 0.35  # from a room's outline to what stands inside it

MIN_SCANNED_FLOOR = 0.6  # the share of a room in which floor or furniture was seen


def account_for_storey(storey: Storey, rooms: list[Piece], plan: Plan, ledger: Ledger) -> None:
    """Account for a storey, its regions, and the walls that bound none of its rooms."""

    def item(what: str, shape: shapely.Geometry) -> str:
        place = shape.point_on_surface()
        return f"the {what} at ({place.x:.2f}, {place.y:.2f}, {storey.elevation:.2f})"

    cavities = [item("region", polygon(each)) for each in plan.cavities]
    ledger.ignore(cavities, "are narrow and have no opening")
    unfitted = [item("space", each) for each in plan.unfitted]
    ledger.question(unfitted, "may be rooms, but have too few walls", code="not-a-room")
    level = [f"the storey at a height of {storey.elevation:.2f} m"]
    if not rooms:
        ledger.question(level, "have no closed room", code="not-a-room")
        return
    if storey.top < ABOVE_DOORS:
        reason = "end below the lintels, so rooms with a wide gap between them may be read as one"
        ledger.question(level, reason, code="not-a-room")
    elif storey.roughness > MAX_ROUGHNESS:
        ledger.question(level, "have walls too uneven to be measured", code="unclosed")
    else:
        ledger.use(level)
    grid = Grid.covering(np.r_[storey.sections.points, *(as_complex(e.outline) for e in rooms)])
    seen = grid.counts(storey.floor_points) + grid.counts(storey.furniture_points) > 0
    floor, walls = grid.closed(seen, SCAN_CRACK), grid.counts(storey.section(EYE_LEVEL)) > 0
    full_height = walls & grid.near(storey.section(storey.top - 2 * ROW))
    for room in rooms:
        shape = polygon(room)
        region, inner = [item("region", shape)], shape.buffer(-CLEAR_OF_WALLS)
        if is_ragged(room.outline):
            reason = "have a ragged outline, which follows the scan's flaws and not its walls"
            ledger.question(region, reason, room.id, "unclosed")
        elif grid.count_within(floor, shape) * grid.cell**2 < MIN_SCANNED_FLOOR * shape.area:
            reason = "lack much of their floor, so the scan may be of part of a room"
            ledger.question(region, reason, room.id, "unclosed")
        elif storey.top > ABOVE_DOORS and _has_partition(grid, full_height, inner):
            reason = "have a wall inside them, so they may be two rooms"
            ledger.question(region, reason, room.id, "not-a-room")
        else:
            ledger.use(region, room.id)
    indoors = shapely.union_all([polygon(each) for each in rooms]).buffer(THICKEST_WALL)
    spare = as_pairs(grid.middles(np.argwhere(walls)))
    spare = spare[~shapely.intersects_xy(indoors, spare)]
    if len(spare) * grid.cell > MAX_SPARE_WALL:
        reason = "stand outside every room, so one may be missing"
        ledger.question([item("walls", shapely.multipoints(spare))], reason, code="not-a-room")


def _has_partition(grid: Grid, walls: np.ndarray, inner: shapely.Geometry) -> bool:
    """Whether one long run of these cells lies inside a shape."""
    places = as_pairs(grid.middles(np.argwhere(walls)))
    inside = shapely.points(places[shapely.intersects_xy(inner, places)])
    runs = shapely.get_parts(shapely.union_all(shapely.buffer(inside, 2 * grid.cell, quad_segs=1)))
    return bool((2 * shapely.minimum_bounding_radius(runs) > MAX_INNER_WALL).any())
