"""Running secco as its users do."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

SECCO = sys.executable, "-m", "secco"
# A process starts with the peak memory of the one that made it, so a small one stands between.
METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def command(*arguments: object, runs: int = 1) -> Cost:
    """Of the median run."""
    line = [sys.executable, "-c", METER, *SECCO, *map(str, arguments)]
    return sorted(Cost(*map(float, subprocess.check_output(line).split())) for _ in range(runs))[runs // 2]


@contextmanager
def studio(place: os.PathLike) -> Iterator[tuple[str, int]]:
    """Its address and its process number."""
    line = [*SECCO, "studio", place, "--port", "0", "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.findall(r"http\S+", server.stdout.readline())[0], server.pid
        finally:
            server.terminate()


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
