"""PuzzleFusion as Hosseini et al. (2023) describe it, rebuilt from their text, to compare with."""
