"""`launchtax.measure`: one function under each strategy, in the caller's process."""

import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from . import machine, turns
from .checks import BorrowedGroup, Group
from .declaration import STRATEGIES, Workload, check
from .problems import Mistake, Problem, Skip, Wrong

_PATIENCE_MS = 16


@dataclass(frozen=True, repr=False)
class Measurement:
    microseconds: dict[str, float]  # for a call, by strategy: the median of the rounds
    problems: dict[str, str]  # why each other strategy has no time
    graph_setup_microseconds: float | None = None
    graph_bytes: int | None = None

    def __repr__(self) -> str:
        lines = {name: f"{time:.1f} us a call" for name, time in self.microseconds.items()} | self.problems
        if self.graph_setup_microseconds is not None and self.graph_bytes is not None:
            setup_ms, mib = self.graph_setup_microseconds / 1000, self.graph_bytes / 2**20
            lines["graph"] += f", after {setup_ms:.2f} ms of set-up; it holds {mib:.0f} MiB"
        table = "".join(f"{name:7} {lines[name]}\n" for name in STRATEGIES)
        return table + "One process gives no interval; `launchtax run --worker FILE.py` does."


def _summarise(cases: list[turns.TimedCase], problems: dict[str, str], calls: int) -> Measurement:
    cases = [case for case in cases if case.strategy not in problems]
    times = {case.strategy: statistics.median(each.total_ns for each in case.rounds) / calls / 1000 for case in cases}
    if "graph" not in times:
        return Measurement(times, problems)
    graph = {name: value for name, (value, _) in cases[-1].samples().items()}
    excess = max(graph["graph_first_launch"] / 1000 - times["graph"], 0)
    setup = (graph["graph_capture"] + graph["graph_instantiate"]) / 1000 + excess
    return Measurement(times, problems, setup, int(graph["graph_memory"]))


def measure(
    function: Callable[[], object] | None = None,
    *,
    build: Callable[[], object] | None = None,
    calls: int = 10,
    case_ms: int = 100,
    tolerance: float | None = None,
    replay_tolerance: float | None = None,
) -> Measurement:
    """Times a function that returns its output, under sync, stream and graph. It is called some hundreds of times.

    A function with state or random numbers gets a graph only through `build`, which makes that state anew and returns
    the function. That seeds the random generators. `case_ms` is the most time to spend on the rounds of a strategy, and
    the other arguments are those of `workload`.
    """
    if (function is None) == (build is None):
        raise Mistake("measure takes either a function or build=")
    given = build if function is None else function
    if not callable(given):
        raise Mistake(f"measure takes a function, such as lambda: model(x), not {type(given).__name__}")
    if type(case_ms) is not int or case_ms < 1:
        raise Mistake(f"case_ms must be a positive whole number, not {case_ms!r}")
    if os.environ.get("CUDA_LAUNCH_BLOCKING", "0") not in ("", "0"):
        raise Problem("CUDA_LAUNCH_BLOCKING makes every launch wait, so all strategies would measure the same")
    workload = Workload("measure", given, calls=calls, tolerance=tolerance, replay_tolerance=replay_tolerance)
    check(workload)
    group = (Group if function is None else BorrowedGroup)(workload, {})
    cases, problems = [], {}
    for strategy in STRATEGIES:
        try:
            cases.append(turns.TimedCase(group, workload.variants[0], strategy, case_ms))
        except (Skip, Wrong) as problem:
            problems[strategy] = f"{problem.event}: {problem}"
    with machine.pinned(machine.current_core()):
        core = machine.CoreWatch(_PATIENCE_MS, turns.TURNS)
        if cases:
            min(cases, key=lambda case: case.first.total_ns).settle(machine.Monitor())
        for turn, position in turns.rotation(cases, 0):
            try:
                cases[position].take_turn(turn, core)
            except Wrong as problem:
                problems[cases[position].strategy] = f"{problem.event}: {problem}"
    return _summarise(cases, problems, calls)
