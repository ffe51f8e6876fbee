"""Times the steps of the programs in the folders beside it, and prints what they computed, for `prove` to compare."""

import fcntl
import itertools
import json
import os
import threading
import time
from collections.abc import Iterator
from typing import Any

WARM_UP = 6  # steps, in which a program may compile or capture

_turn = os.open(os.environ.get("GPU_TURN", __file__), os.O_RDONLY)  # programs that run side by side take turns
_threads = threading.Lock()
_count = itertools.count()
_marks: dict[str, float] = {}


def tick() -> None:
    """Call it as each step starts."""
    with _threads:
        step = next(_count)
        if step == 0:
            _marks["first"] = time.perf_counter()
        if step == WARM_UP:
            _marks["warm"] = time.perf_counter()
            fcntl.flock(_turn, fcntl.LOCK_EX)
        if step == 2 * WARM_UP:
            _marks["timed"] = time.perf_counter()


def steps(count: int) -> Iterator[int]:
    for step in range(count):
        tick()
        yield step


def report(result: Any) -> None:
    """Takes an array or a tensor. Reading it waits for the GPU, which ends the time."""
    values = result.reshape(-1)[:256].tolist()
    step_s = (time.perf_counter() - _marks["timed"]) / (next(_count) - 2 * WARM_UP)
    print(json.dumps({"step_s": step_s, "warm_up_s": _marks["warm"] - _marks["first"], "result": values}), flush=True)
    fcntl.flock(_turn, fcntl.LOCK_UN)
