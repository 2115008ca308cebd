"""The building that an arranged plan stands for, from which every finished output is made.

storeys    each storey, in its place in the building, with its walls as one solid
envelope   the inner face of the outer wall, and that wall's thickness along it
voids      the spaces that nobody entered
cuts       where doors and windows go through the walls
walls      the solid, divided into single walls
areas      net and gross areas, by storey and flat
measures   lengths and areas in words, metric or imperial
"""
