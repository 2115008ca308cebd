"""Semantic segmentation of line drawings by a small U-Net, which runs in NumPy.

`raster` turns lines into the network's input, and `network` runs it. `maps` applies it to a sheet,
and answers what lies at any point and what each stroke is. The network only says where things are:
every measurement still comes from the drawn lines.
"""
