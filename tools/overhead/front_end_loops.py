"""Holds each front end, as launchtax times it, against a bare loop in the same process. It needs a GPU.

PYTHONPATH=python python3 tools/overhead/front_end_loops.py [VARIANT...]

It fails unless all agree, and unless those that are named, or else ten, could be measured.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

from launchtax import Skip, declaration, driver, front_end, machine, turns
from launchtax.checks import Group

REPETITIONS, BARE_LAUNCHES, ALLOWED, FEWEST = 20, 500, 0.05, 10
CASE_MS, PATIENCE_MS = 10, 16  # as in a default run


def bare_loop_ns(call: Callable[[], object]) -> float:
    """Longer than a round, and with no wait of launchtax's, so that what either adds would show."""
    start = time.perf_counter_ns()
    for _ in range(BARE_LAUNCHES):
        result = call()
    getattr(result, "block_until_ready", driver.synchronize)()
    return (time.perf_counter_ns() - start) / BARE_LAUNCHES


def open_cases(names: list[str]) -> list[turns.TimedCase]:
    (workload,) = declaration.registry
    group, cases = Group(workload, {"arguments": 1}), []
    for variant in (each for each in workload.variants if not names or each.name in names):
        try:
            cases.append(turns.TimedCase(group, variant, "stream", CASE_MS))
        except Skip as skip:
            print(f"{variant.name:24} skipped: {skip}", flush=True)
    return cases


def time_pairs(cases: list[turns.TimedCase]) -> list[list[tuple[float, float]]]:
    """The cases take turns as in a run, and a bare loop over a build of its own follows each turn."""
    calls = [front_end.build(case.variant.name, 1).call for case in cases]
    pairs: list[list[tuple[float, float]]] = [[] for _ in cases]
    with machine.pinned(machine.current_core()):
        core = machine.CoreWatch(PATIENCE_MS, turns.TURNS)
        for repetition in range(REPETITIONS):
            for turn, at in turns.rotation(cases, repetition):
                cases[at].rounds.clear()
                cases[at].take_turn(turn, core)
                ours = statistics.median(each.total_ns for each in cases[at].rounds) / front_end.LAUNCHES
                pairs[at].append((ours, bare_loop_ns(calls[at])))
    return pairs


def main(names: list[str]) -> int:
    for name in (name for name in names if name not in front_end.MAKERS):
        sys.exit(f"unknown front end '{name}'; there are: {', '.join(front_end.MAKERS)}")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    cases, agreeing = open_cases(names), 0
    for case, pairs in zip(cases, time_pairs(cases)):
        ours, bare = (statistics.median(times) / 1000 for times in zip(*pairs))
        excess = statistics.median(one / other for one, other in pairs) - 1
        agreeing += abs(excess) <= ALLOWED
        print(f"{case.variant.name:24} {ours:8.2f} us, bare {bare:8.2f} us, {excess:+.1%}")
    needed = max(len({*names}) or FEWEST, len(cases))
    print(f"{agreeing} front ends are within {ALLOWED:.0%}, and {needed} should be")
    return int(agreeing < needed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
