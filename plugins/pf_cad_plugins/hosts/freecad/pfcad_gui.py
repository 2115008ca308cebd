"""The command "Arrange rooms", in the Tools menu of every workbench."""

from __future__ import annotations

import FreeCAD
import FreeCADGui
import pfcad_freecad
import pfcad_runner
from PySide import QtCore, QtGui

NAME, TITLE = "Pfcad_ArrangeRooms", "Arrange rooms"


class ArrangeRooms:
    """The command, with the methods that FreeCAD calls."""

    def GetResources(self) -> dict[str, str]:
        """Its text in the menu, and its tooltip."""
        return {"MenuText": TITLE, "ToolTip": "Put the selected rooms together into a plan"}

    def IsActive(self) -> bool:
        """Whether it can run, which needs a selection."""
        return bool(FreeCADGui.Selection.getSelection())

    def Activated(self) -> None:
        """Arrange the selection. Doubts go to the report view, and a failure to a dialog."""
        QtGui.QApplication.setOverrideCursor(QtCore.Qt.WaitCursor)
        try:
            doubts = pfcad_freecad.arrange(FreeCADGui.Selection.getSelection())
            failure = ""
        except pfcad_runner.ArrangeError as error:
            doubts, failure = [], str(error)
        finally:
            QtGui.QApplication.restoreOverrideCursor()
        for doubt in doubts:
            FreeCAD.Console.PrintWarning(f"pfcad: {doubt}\n")
        if failure:
            box = QtGui.QMessageBox(QtGui.QMessageBox.Warning, TITLE, failure)
            box.setTextFormat(QtCore.Qt.PlainText)
            box.exec_()


def register() -> None:
    """Add the command to FreeCAD, and to the menu of each workbench as it opens."""
    FreeCADGui.addCommand(NAME, ArrangeRooms())
    FreeCADGui.getMainWindow().workbenchActivated.connect(_add_to_menu)


def _add_to_menu(workbench: str) -> None:
    """Add the command to the Tools menu, which each workbench builds anew."""
    window = FreeCADGui.getMainWindow()
    menu = window.findChild(QtGui.QMenu, "&Tools")
    if menu is not None and not any(action.objectName() == NAME for action in menu.actions()):
        action = menu.addAction(TITLE)
        action.setObjectName(NAME)
        action.triggered.connect(lambda: FreeCADGui.runCommand(NAME))
