"""FreeCAD runs this at start-up, and so finds the modules beside it."""
