"""Sheets: a page for each storey, described once for every format that prints them.

This module holds the options that writers of sheets declare, and imports nothing heavy.

paper      the paper, the scale, and the turn that sets the plan square on it
plan       what a sheet shows of one storey
margin     the border, title block, north point, scale bar and notes
compose    the sheets themselves
"""

from pf_cad.hooks import Option

__all__ = ["SHEET_OPTIONS", "TITLE_OPTIONS"]

PAPERS = {  # in millimetres, lying on their long sides
    **{"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594), "A0": (1189, 841)},
    **{"letter": (279.4, 215.9), "tabloid": (431.8, 279.4)},
    **{"arch-c": (609.6, 457.2), "arch-d": (914.4, 609.6), "arch-e": (1219.2, 914.4)},
}
TITLE_FIELDS = {
    "office": "Your office's name and address.",
    "project": "The name of the project.",
    "address": "The building's address.",
    "client": "The client.",
    "surveyor": "Who measured it.",
    "number": "The job's or drawing's number.",
    "revision": "The revision.",
    "date": "The date, or `today`.",
    "notes": "A note to add to each sheet.",
}
TITLE_OPTIONS = tuple(  # `title_client` and so on, which a profile gives in its table `title`
    Option(f"title_{key}", words, subject="Title block") for key, words in TITLE_FIELDS.items()
)
SHEET_OPTIONS = (  # `paper`, `plot_scale` and the title block, for a writer of sheets
    Option(
        "paper",
        f"{', '.join(PAPERS)}.  [default: A3 or tabloid, or larger for 1:100]",
        subject="Sheets",
    ),
    Option(
        "plot_scale",
        "Such as 1:50 or 1/4in.  [default: the largest usual one that fits]",
        subject="Sheets",
    ),
    *TITLE_OPTIONS,
)
