"""The network adjustment: the last word on where rooms lie, and on how accurately.

A search finds which door meets which. That layout is then a surveyor's network, with doors, walls
and taped lengths as its observations. docs/accuracy.md gives the method.

    faces, frame            the geometry
    observations, lengths   the observation equations, in a `model`
    sampler, kernels        their posterior
    accuracy, blunders, notes, walls, advice   what is read from it
    adjustment              all of that, for an arrangement
"""
