"""Recognition: from the strokes and labels of a drawing to rooms or fragments.

Start at `survey`, which runs the steps in order:

    sheet            the drawing as arrays, with the role of each layer (see `vocabulary`)
    scale            its units, from the sizes of doors, rooms and walls (see `units`)
    doors/           doors and windows: swings, symbols, and their seats on walls
    rooms/           rooms, from closed outlines or between wall lines (see `polygonise`)
    fragments        fragments, and whether a job holds those or rooms
    buildings        which rooms are joined already
    stairs           the flights that are drawn in each room
    names, storeys   what each room is called, and which storey it is on
    ownership        which room each entity moves with
    drawn_hints      pins and joins that the user drew
    entity_account   what became of every entity

Readers may import `known`, `polygonise`, `units` and `vocabulary`. The other modules are private.
"""
