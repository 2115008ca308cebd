"""Recognising doors and windows.

`swings` finds arcs with a leaf. `symbols` reduces those, and whatever is on a layer for openings,
to stretches of wall. `seats` puts these in the walls of rooms. A door that is only a gap in a wall
is found with the rooms, in `rooms`. `reveals` and `marks` then give each opening its depth and
its number, and `details` keeps these right wherever an opening is turned round or merged.
"""
