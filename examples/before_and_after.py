"""Arranges a drawing through the Python API, and pictures it before and after.

python examples/before_and_after.py examples/plan.dxf docs/before-after.png
"""

import sys
import tempfile
from pathlib import Path

from ezdxf.addons.drawing.config import BackgroundPolicy, Configuration
from ezdxf.addons.drawing.frontend import Frontend
from ezdxf.addons.drawing.matplotlib import MatplotlibBackend
from ezdxf.addons.drawing.properties import RenderContext
from ezdxf.filemanagement import readfile
from matplotlib.figure import Figure

import pf_cad


def picture(drawing: Path, image: Path) -> None:
    """Arrange the drawing, and save both versions side by side as an image."""
    survey = pf_cad.read(drawing)
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    style = Configuration(background_policy=BackgroundPolicy.WHITE, lineweight_scaling=3)
    with tempfile.TemporaryDirectory() as folder:
        arranged = Path(folder, "out.dxf")
        pf_cad.write(survey, pf_cad.arrange(survey), arranged)
        for number, (title, path) in enumerate(
            {"As surveyed": drawing, "Arranged": arranged}.items()
        ):
            axes = figure.add_subplot(1, 2, number + 1, title=title)
            document = readfile(path)
            backend = MatplotlibBackend(axes, adjust_figure=False)
            Frontend(RenderContext(document), backend, style).draw_layout(document.modelspace())
    figure.savefig(image, dpi=110)


if __name__ == "__main__":
    picture(Path(sys.argv[1]), Path(sys.argv[2]))
