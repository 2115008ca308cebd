"""Runs `pfcad` with its arguments, and then prints its peak memory in MB, where Linux tells it."""

import re
from pathlib import Path

from pf_cad.__main__ import run

if __name__ == "__main__":
    try:
        run()
    finally:
        # `getrusage` would also count the process that started this one.
        status = Path("/proc/self/status")
        found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        print(int(found[1]) / 1024 if found else "nan")
