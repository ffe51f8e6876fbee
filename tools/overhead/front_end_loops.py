"""Holds each front end, as launchtax times it, against a bare loop in the same process. It needs a GPU.

PYTHONPATH=python python3 tools/overhead/front_end_loops.py [VARIANT...]
"""

import os
import statistics
import sys
import time

from launchtax import Skip, driver, front_end, machine
from launchtax.runner import Runner

PAIRS, BARE_LAUNCHES, ALLOWED = 15, 500, 0.05


def bare_loop_ns(runner: Runner) -> float:
    """Longer than a round, and with no wait of launchtax's, so that what either adds would show."""
    call = runner.step.call
    start = time.perf_counter_ns()
    for _ in range(BARE_LAUNCHES):
        result = call()
    getattr(result, "block_until_ready", driver.synchronize)()
    return (time.perf_counter_ns() - start) / BARE_LAUNCHES


def compare(variant: str) -> bool:
    try:
        runner = Runner(front_end.build(variant, 1), waits=False)
    except Skip as skip:
        print(f"{variant:24} skipped: {skip}", flush=True)
        return True
    with machine.pinned(machine.current_core()):
        pairs = [
            (runner.run(front_end.LAUNCHES).total_ns / front_end.LAUNCHES, bare_loop_ns(runner)) for _ in range(PAIRS)
        ]
    ours, bare = (statistics.median(times) / 1000 for times in zip(*pairs))
    excess = statistics.median(one / other for one, other in pairs) - 1
    print(f"{variant:24} {ours:8.2f} us, bare {bare:8.2f} us, {excess:+.1%}", flush=True)
    return abs(excess) <= ALLOWED


if __name__ == "__main__":
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    agreements = [compare(variant) for variant in sys.argv[1:] or front_end.MAKERS]
    sys.exit(not all(agreements))
