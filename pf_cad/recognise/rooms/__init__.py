"""Recognising rooms.

`detect` takes closed `outlines` first, and then `plain` figures of single lines, whose `gaps` are
bridged. For all else it asks the network. `boundaries` gives the lines that a room may follow,
`cells` the spaces between them, `openings` their doorways, and `lines` says which are rooms.
`reconcile` makes one list of these, less `strays`. All gather what they find in `findings`.
"""
