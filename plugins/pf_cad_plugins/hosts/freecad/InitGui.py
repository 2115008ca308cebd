"""FreeCAD runs this when its window opens."""

import pfcad_gui

pfcad_gui.register()
