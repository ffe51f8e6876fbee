"""Python loads this before each program that `validate` times. The program waits for its turn as it first reads the clock,
which is just before its loop, and for the others' turns before it exits."""

import atexit
import sys
import time
from pathlib import Path

PROGRAMS = str(Path(__file__).parent)
real_clock = time.perf_counter_ns


def wait() -> None:
    print("waiting", flush=True)
    sys.stdin.readline()


def clock() -> int:
    if sys._getframe(1).f_code.co_filename.startswith(PROGRAMS):
        time.perf_counter_ns = real_clock
        atexit.register(wait)
        wait()
    return real_clock()


time.perf_counter_ns = clock
