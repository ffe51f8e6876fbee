"""Times the cases of a group in turns, as harness/worker/measure.c does."""

import ctypes
import functools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .checks import Group
from .declaration import Variant
from .machine import CoreWatch, Monitor
from .runner import Round

TURNS = 4
_FEWEST_TURNS, _MOST_ROUNDS_A_TURN = 2, 10
_WATCHED_LAUNCHES, _MOST_WATCHED_ROUNDS, _USUAL_LAUNCH_NS = 1600, 20, 10_000
_MS = 1_000_000
_SLOW_ROUND_NS = 50 * _MS
_SETTLE_SLICE_NS, _LEAST_SETTLE_NS, _MOST_SETTLE_NS = 2 * _MS, 100 * _MS, 500 * _MS


@functools.cache
def _library(path: str) -> ctypes.CDLL:
    return ctypes.CDLL(path)


@dataclass(frozen=True)
class Ranges:
    """Marks a case's rounds for the tracer, through harness/worker/range_gpu.c."""

    library: str
    case: int

    def begin(self, number: int) -> None:
        _library(self.library).range_begin(ctypes.c_size_t(self.case), ctypes.c_size_t(number))

    def end(self) -> None:
        _library(self.library).range_end()


@dataclass
class TimedCase:
    """Making one builds and checks it."""

    group: Group
    variant: Variant
    strategy: str
    case_ms: int
    ranges: Ranges | None = None
    rounds: list[Round] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.runner, self.error = self.group.open(self.variant, self.strategy)
        self._calls = self.group.workload.calls
        self.first = self.runner.run(self._calls)
        round_ns, case_ns = self.first.total_ns + 1, self.case_ms * _MS
        self._is_slow = round_ns > _SLOW_ROUND_NS
        if self.ranges:  # two rounds at least, so that their counts of launches can be held against each other
            launches = max(self._calls, round_ns // _USUAL_LAUNCH_NS)
            self.turns, self._rounds_a_turn = 1, min(max(_WATCHED_LAUNCHES // launches, 2), _MOST_WATCHED_ROUNDS)
        else:
            self.turns = 1 if self._is_slow else min(max(1 + case_ns // round_ns, _FEWEST_TURNS), TURNS)
            self._rounds_a_turn = min(max(case_ns // self.turns // round_ns, 1), _MOST_ROUNDS_A_TURN)

    def _time_rounds(self) -> list[Round]:
        if not self._is_slow:  # refills the caches after the other cases
            self.runner.run(self._calls)
        rounds = []
        for number in range(self._rounds_a_turn):
            if self.ranges:
                self.ranges.begin(number)
            rounds.append(self.runner.run(self._calls))
            if self.ranges:
                self.ranges.end()
        return rounds

    def take_turn(self, turn: int, core: CoreWatch) -> None:
        """The last starts from poisoned outputs and ends in a check, so work that is right only at first is caught."""
        if turn + 1 == self.turns:
            self.group.poison(self.variant, self.runner)
        minds_core = not self.ranges and 2 * self.first.host_ns > self.first.total_ns
        if minds_core:
            core.begin_turn()
        rounds = self._time_rounds()
        while minds_core and core.should_retake():
            rounds = self._time_rounds()
        self.rounds += rounds
        if turn + 1 == self.turns:
            self.group.check_again(self.variant, self.runner)

    def settle(self, monitor: Monitor) -> None:
        """Keeps the GPU at work until its clock reads the same twice."""
        start = now = time.perf_counter_ns()
        before, after = None, monitor.sm_clock_mhz()
        while now - start < _MOST_SETTLE_NS and (now - start < _LEAST_SETTLE_NS or before != after):
            slice_end = now + _SETTLE_SLICE_NS
            while now < slice_end:
                self.runner.run(self._calls)
                now = time.perf_counter_ns()
            before, after = after, monitor.sm_clock_mhz()

    def samples(self) -> dict[str, tuple[float, str]]:
        samples = self.runner.samples()
        if samples:
            samples["graph_replays"] = (self._calls // self.group.workload.calls_in_graph, "replays")
        return samples | {"error": (self.error, "")}


def rotation(cases: Sequence[TimedCase], repetition: int) -> Iterator[tuple[int, int]]:
    """Each turn, and the position of the case that takes it, in an order that lets a slow drift affect all alike."""
    for turn in range(TURNS):
        for place in range(len(cases)):
            position = (place + turn + repetition) % len(cases)
            if turn < cases[position].turns:
                yield turn, position
