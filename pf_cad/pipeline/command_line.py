"""The command that opens a job in `pfcad review`, as a report gives it."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")
_EXPANDED_ON_WINDOWS = re.compile(r'["%!$`“”„]')  # even in quotes, by cmd or by PowerShell


def review_command(inputs: Sequence[Path], options: Mapping[str, Any], folder: Path) -> str | None:
    """The command for a shell in this folder, or None if a name cannot be quoted safely."""
    words = ["pfcad", "review", *(relative_path(path, folder) for path in inputs)]
    for name, value in options.items():
        words += _words_of(name.replace("_", "-"), value, folder)
    if not all(word.isprintable() for word in words):
        return None
    return _for_windows(words) if os.name == "nt" else shlex.join(words)


def relative_path(path: Path, folder: Path) -> str:
    """A path as seen from a folder, so that both can be moved together. It is never an option."""
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    text = os.path.relpath(path, folder) if path.anchor == folder.anchor else str(path)
    return os.curdir + os.sep + text if text.startswith(("-", "~")) else text


def _words_of(flag: str, value: Any, folder: Path) -> Iterator[str]:
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
        return
    for each in value if isinstance(value, tuple) else [value]:
        yield "-o" if flag == "output" else f"--{flag}"
        for part in each if isinstance(each, tuple) else [each]:
            yield relative_path(part, folder) if isinstance(part, Path) else str(part)


def _for_windows(words: Sequence[str]) -> str | None:
    if any(map(_EXPANDED_ON_WINDOWS.search, words)):
        return None
    return " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in words)
