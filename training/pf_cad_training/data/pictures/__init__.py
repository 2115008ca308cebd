"""Made-up pictures, from which the measure of continuation learns, and puzzles are painted.

textures   noise, palettes, and surfaces such as foliage, masonry and sky
scenery    pictures that have the statistics of outdoor photographs
murals     painted walls, with bands, borders and ornaments, and their decay
"""
