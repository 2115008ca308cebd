"""Recognition: from the strokes and labels of a drawing to rooms or fragments.

Start at `survey`, which runs the steps in order:

    sheet            the drawing as arrays, with what its layers' names suggest (see `vocabulary`)
    scale            its likely units, from sizes and from its `lettering` (see `units`)
    readings         the sheet read at one scale or several, by the next four steps
    doors/           doors and windows: swings, symbols, and their seats on walls
    segmentation/    what a network sees at each point and along each line
    rooms/           rooms, from closed outlines or between wall lines (see `polygonise`)
    views            the plans on a sheet, and the elevations and tables beside them
    fragments        fragments, and whether a job holds those or rooms
    buildings        which rooms are joined already; `finished` keeps a whole sheet so
    stairs           the flights that are drawn in each room
    names, storeys   what each room is called, and which storey it is on
    ownership        which room each entity moves with
    checks           the reading against the drawing's own words, and the `confidence` in it
    drawn_hints      pins and joins that the user drew
    entity_account   what became of every entity

Readers may import `known`, `polygonise`, `units` and `vocabulary`. The other modules are private.
"""
