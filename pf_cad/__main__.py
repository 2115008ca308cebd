"""The entry point of `pfcad` and of `python -m pf_cad`."""

import gc
import io
import sys

from pf_cad.batch.workers import collect_rarely
from pf_cad.cli import expand_wildcards, main


def run() -> None:
    """Run the command line, with the process set up to start and end quickly."""
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else None, prog_name="pfcad")
    finally:
        gc.freeze()  # or Python goes through every object of every library once more


if __name__ == "__main__":
    run()
