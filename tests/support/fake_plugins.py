"""Installing a plugin that a test has written."""

PRELUDE = "import click, os\nfrom pf_cad.hooks import *\n"


def install(site, name, source):
    """Makes `source` an installed plugin for any Python that has the folder `site` on its path."""
    (site / f"plugin_{name}.py").write_text(PRELUDE + source)
    (record := site / f"a_{name}-1.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: a-{name}\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[pfcad]\n{name} = plugin_{name}\n")
