"""Timing a whole process. Needs Linux or macOS.

A child's peak memory starts from its parent's, so a script that measures must never hold a picture itself.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

UNDERTINT = (sys.executable, "-m", "undertint")
PASSPHRASE = "for the benchmarks only"


def measure(*command: str | Path, status: int = 0) -> tuple[float, float]:
    """Seconds and peak megabytes of one run, which must end with this status."""
    environment = os.environ | {"UNDERTINT_PASSPHRASE": PASSPHRASE}
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        complaint = process.stderr.read().decode()
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"{' '.join(map(str, command))} failed: {complaint}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def median_of(runs: int, *command: str | Path, status: int = 0) -> tuple[float, float]:
    """The run that took the median time."""
    return sorted(measure(*command, status=status) for _ in range(runs))[runs // 2]


def python(code: str, *arguments: str | Path) -> tuple[str | Path, ...]:
    """The command that runs this code, with the arguments as `a`."""
    return (sys.executable, "-c", f"import sys; a = sys.argv[1:]\n{code}", *arguments)
