"""The worker's `measure`: one process's cases, group by group, with an event for each."""

import contextlib
import functools
import gc
import hashlib
import itertools
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import driver, frameworks, machine, turns
from .catalog import Case, Event
from .checks import Group
from .problems import CaptureFailed, Problem, as_problem


@dataclass(frozen=True)
class Options:
    case_ms: int
    patience_ms: int
    repetition: int
    core: int
    cache: str | None  # a folder that the processes of a run share
    ranges: str | None  # under the tracer, the library that marks rounds


class Session:
    def __init__(self, options: Options, send: Callable[[Event], None], before_results: Callable[[], None]) -> None:
        self._options, self._send, self._before_results = options, send, before_results
        self._spoiled = False  # the command then starts another process for the cases that are left
        with machine.pinned(options.core):
            self._core = machine.CoreWatch(options.patience_ms, turns.TURNS)

    @contextlib.contextmanager
    def _guard(self, group: str, variant: str) -> Iterator[None]:
        """Leaves a mark if the process ends inside, so that a hang costs one time limit and not one for each case."""
        if not self._options.cache:
            yield
            return
        mark = Path(self._options.cache, hashlib.sha256(f"{group}/{variant}".encode()).hexdigest())
        if mark.exists():
            raise Problem(f"{variant} hung or crashed in an earlier process")
        mark.touch()
        try:
            yield
        finally:
            mark.unlink()

    @contextlib.contextmanager
    def _at(self, index: int, pending: dict[int, turns.TimedCase]) -> Iterator[None]:
        """Names the case to blame if this process dies. An exception ends that case alone."""
        self._send({"event": "at", "case": index})
        try:
            yield
        except Exception as error:
            pending.pop(index, None)
            problem = as_problem(error)
            if problem.event == "failed" and not isinstance(error, (Problem, ImportError)):
                traceback.print_exc()
            self._send({"event": problem.event, "case": index, "reason": str(problem)})
            self._spoiled = isinstance(problem, CaptureFailed) or not driver.is_healthy()

    def _take_turns(self, pending: dict[int, turns.TimedCase], monitor: machine.Monitor) -> None:
        indexes, cases = list(pending), list(pending.values())
        shortest = min(pending, key=lambda index: pending[index].first.total_ns)
        with self._at(shortest, pending):
            pending[shortest].settle(monitor)
        for turn, position in turns.rotation(cases, self._options.repetition):
            if indexes[position] in pending and not self._spoiled:
                with self._at(indexes[position], pending):
                    cases[position].take_turn(turn, self._core)

    def _report(self, index: int, timed: turns.TimedCase, sm_clock_mhz: int | None) -> None:
        samples = timed.samples() | ({"sm_clock": (sm_clock_mhz, "MHz")} if sm_clock_mhz else {})
        calls = timed.group.workload.calls
        self._send(
            {
                "event": "result",
                "case": index,
                "steps": calls,
                "items": calls,
                "launches": -1,  # only a trace can say
                "rounds": timed.rounds,
                "samples": [[name, value, unit] for name, (value, unit) in samples.items()],
                "once": bool(timed.group.workload.topic),  # which takes ten processes, since each loads every framework
            }
        )

    def _measure_group(self, cases: Sequence[tuple[int, Case]]) -> None:
        first = cases[0][1]
        name = first.workload.name
        group = Group(first.workload, first.values, functools.partial(self._guard, f"{name}/{first.parameters}"))
        pending: dict[int, turns.TimedCase] = {}
        # Graphs come last: `reduce-overhead` frees cuBLAS's workspaces as it records, even under an earlier graph.
        for index, case in sorted(cases, key=lambda each: each[1].strategy == "graph"):
            if not self._spoiled:
                with self._at(index, pending):
                    ranges = turns.Ranges(self._options.ranges, index) if self._options.ranges else None
                    pending[index] = turns.TimedCase(group, case.variant, case.strategy, self._options.case_ms, ranges)
        self._before_results()
        if self._spoiled or not pending:
            return
        monitor = machine.Monitor()
        with machine.pinned(self._options.core):
            self._take_turns(pending, monitor)
        if cause := monitor.throttling():
            self._send({"event": "note", "text": f"the GPU was throttled by {cause} during {name}"})
        sm_clock_mhz = monitor.sm_clock_mhz()
        for index in () if self._spoiled else sorted(pending):
            self._report(index, pending[index], sm_clock_mhz)

    def measure(self, cases: Sequence[Case]) -> None:
        self._send({"event": "process", "core": self._options.core})
        groups = itertools.groupby(enumerate(cases), lambda each: (each[1].workload, each[1].parameters))
        for number, (_, group) in enumerate(groups):
            if self._spoiled:
                return
            if number:
                gc.collect()
                frameworks.forget_compilations()
            self._measure_group(list(group))
        if self._core.mostly_shared:
            text = "the launching core was mostly shared in some processes, which slows launch calls; see --patience"
            self._send({"event": "note", "text": text})
