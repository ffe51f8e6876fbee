"""Executes one built workload under one strategy."""

import contextlib
import gc
import time
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from . import driver, frameworks, outputs
from .declaration import Step
from .problems import CaptureFailed, Problem, Skip, explain

WARM_UP_CALLS = 3  # as PyTorch asks for before a capture


class Round(NamedTuple):
    host_ns: int
    total_ns: int


class Runner:
    """Eager calls, with a wait after each if it `waits`. It learns the framework from its first call."""

    def __init__(self, step: Step, waits: bool) -> None:
        self.step = step
        self._waits = waits
        self._returned = step.call()
        if not outputs.leaves(self.output):
            raise Problem("it returns no array or number, so there is nothing to check")
        self.framework = frameworks.at_work(outputs.leaves(self.output))
        self.framework.check_wait(self._returned, outputs.leaves(self.output))
        self.calls_made = 1
        self.run(WARM_UP_CALLS - 1)

    @property
    def output(self) -> object:
        return self._returned if self.step.output is None else self.step.output

    def poison(self, positions: Iterable[int]) -> None:
        leaves = outputs.leaves(self.output)
        for leaf in (leaves[position] for position in positions if position < len(leaves)):
            if (framework := frameworks.owner(leaf)) and framework.is_on_gpu(leaf):
                framework.poison(leaf)
        self.framework.wait(self.output)

    def run(self, calls: int) -> Round:
        """The loops are as bare as a program's own."""
        call, wait, clock = self.step.call, self.framework.wait, time.perf_counter_ns
        returned = self._returned = None
        start = clock()
        if self._waits:
            for _ in repeat(None, calls - 1):
                returned = call()
                wait(returned)
            returned = call()
        else:
            for _ in repeat(None, calls):
                returned = call()
        issued = clock()
        wait(returned)
        end = clock()
        self._returned = returned
        self.calls_made += calls
        return Round(issued - start, end - start)

    def samples(self) -> dict[str, tuple[float, str]]:
        return {}


class GraphRunner(Runner):
    """Replays of a graph that holds `calls_in_graph` calls."""

    def __init__(self, step: Step, framework: frameworks.Framework, calls_in_graph: int) -> None:
        self.step, self.framework, self.calls_made = step, framework, WARM_UP_CALLS
        self._calls_in_graph = calls_in_graph
        self._first: tuple[int, int] | None = None
        with framework.recorder(step.stream) as self._recorder:
            framework.wait(None)  # for what the builder left in other streams
            for _ in range(WARM_UP_CALLS):
                step.call()
            framework.wait(None)
            driver.make_first_graph()
            self._free_bytes = driver.free_bytes()
            collects = gc.isenabled()
            gc.disable()  # to destroy an older graph would end the capture
            try:
                self._capture()
            finally:
                if collects:
                    gc.enable()
        if not self._nodes:
            raise Skip("its capture is empty, so the work does not go to the framework's current stream")

    def _capture(self) -> None:
        start = time.perf_counter_ns()
        self._recorder.begin()
        try:
            for _ in range(self._calls_in_graph):
                self._returned = self.step.call()
            self._nodes = driver.captured_nodes(self._recorder.stream)
        except BaseException as error:  # Ctrl-C too must not leave a caller's stream capturing
            with contextlib.suppress(Exception):
                self._end()
            if not isinstance(error, Exception):
                raise
            raise CaptureFailed(f"it cannot be captured: {explain(error)}") from None
        captured = time.perf_counter_ns()
        self._end()
        self._capture_ns, self._instantiate_ns = captured - start, time.perf_counter_ns() - captured

    def _end(self) -> None:
        try:
            self._replay = self._recorder.end()
        except Exception as error:
            with contextlib.suppress(Exception):
                self._recorder.recover()
            raise CaptureFailed(f"it cannot be captured: {explain(error)}") from None

    def run(self, calls: int) -> Round:
        replay, wait, clock = self._replay, self.framework.wait, time.perf_counter_ns
        start = clock()
        for _ in repeat(None, calls // self._calls_in_graph):
            replay()
        issued = clock()
        wait(None)
        end = clock()
        self.calls_made += calls
        self._first = self._first or (end - start, max(self._free_bytes - driver.free_bytes(), 0))
        return Round(issued - start, end - start)

    def samples(self) -> dict[str, tuple[float, str]]:
        assert self._first
        return {
            "graph_capture": (self._capture_ns, "ns"),
            "graph_instantiate": (self._instantiate_ns, "ns"),
            "graph_upload": (0, "ns"),  # the frameworks leave it to the first launch
            "graph_first_launch": (self._first[0], "ns"),
            "graph_memory": (self._first[1], "bytes"),
            "graph_nodes": (self._nodes, "nodes"),
        }
