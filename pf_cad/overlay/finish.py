"""What `--walls` adds to the plan's own drawing: walls, and each room's area under its name."""

from collections.abc import Collection, Sequence

import shapely

from pf_cad.building.measures import Measures
from pf_cad.building.storeys import build_storeys
from pf_cad.geometry import polygon
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay.captions import caption_in, name_of
from pf_cad.overlay.contents import contents_of, is_name
from pf_cad.overlay.items import AREA_LAYER, DOOR_LAYER, Dimension, Item, Text, moved
from pf_cad.overlay.lettering import Clearance
from pf_cad.overlay.wall_drawing import draw_walls

# In metres:
NAME_HEIGHT, AREA_HEIGHT = 0.18, 0.14
NOTE_DROP = 0.35  # below all else of its storey


def finish(
    survey: Survey,
    arrangement: Arrangement,
    options: Options,
    edited: Collection[int],
    dimensions: Sequence[Item],
    marks: Sequence[Item],
) -> tuple[list[Item], dict[str, Text]]:
    """The items of a finished drawing, and the name of each room that the writer draws afresh.

    Texts keep clear of the `dimensions`, which are among the items, and avoid the review `marks`.
    A room's own label is its name, so only a room without one has its name written.
    """
    measures, items, names = Measures.of(survey, options), list(dimensions), dict[str, Text]()
    for storey in build_storeys(survey, arrangement, options):
        back, contents = storey.place.pose.inverse(), contents_of(survey, arrangement, storey)
        walls = [moved(item, back) for item in draw_walls(storey)]
        clutter = [
            *(moved(line, back) for line in contents.lines),
            *(e for e in walls if e.layer == DOOR_LAYER),
        ]
        clearance = Clearance(shapely.Polygon(), [*clutter, *marks])
        clearance.take(dimensions)
        for room in (each.moved(back) for each in storey.rooms):
            labels = [
                t._replace(
                    position=back.apply(t.position),
                    text=max(t.text.splitlines() or [""], key=len)
                    if not is_name(t, room)
                    else room.name,
                )
                for t in contents.labels.get(room.id, ())
            ]
            own = next((t for t in labels if is_name(t, room) and room.source in edited), None)
            # A label's anchor may be its left end or its middle.
            clearance.take(
                t._replace(align=a)
                for t in labels
                if own or not is_name(t, room)
                for a in ("left", "center")
            )
            area = Text(
                AREA_LAYER,
                measures.in_words(measures.area(polygon(room).area)),
                (0, 0),
                AREA_HEIGHT,
            )
            name = None if own else Text(AREA_LAYER, name_of(room), (0, 0), NAME_HEIGHT)
            near = own and complex(*own.position) - 1j * (own.height + AREA_HEIGHT)
            caption = caption_in(polygon(room), name, [area], clearance, near, may_wrap=False)
            if name and name.text and room.source not in edited and caption:
                names[room.id], *caption = caption
            walls += caption
        for void in storey.voids:
            shape = shapely.Polygon(map(back.apply, void.shape.exterior.coords))
            walls += caption_in(
                shape, Text(AREA_LAYER, "Not entered", (0, 0), AREA_HEIGHT), [], clearance
            )
        left, bottom, right, _ = shapely.MultiPoint(
            [*map(back.apply, shapely.get_coordinates(storey.footprint))]
        ).bounds
        bottom -= max(
            (
                abs(d.offset) + d.height
                for d in dimensions
                if isinstance(d, Dimension) and d.has_extensions
            ),
            default=0,
        )
        words = f"Areas are measured to {storey.measured_on}s"
        items += [
            *walls,
            Text(AREA_LAYER, words, ((left + right) / 2, bottom - NOTE_DROP), AREA_HEIGHT),
        ]
    return items, names
