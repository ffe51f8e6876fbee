"""Builds cases, and holds their outputs against a reference before any is timed.

A workload may have state, as a training step has. So each case gets a build of its own, and its trail, the outputs of
its first calls, is compared with the trail of another build that waited after every call.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from . import frameworks, outputs
from .declaration import Step, Value, Variant, Workload
from .outputs import Snapshot
from .problems import Problem, Skip, Wrong, as_problem
from .runner import GraphRunner, Runner

Trail = list[Snapshot]
Guard = Callable[[str], contextlib.AbstractContextManager[object]]

# A replay runs the very kernels of an eager call. It may differ by rounding, or by some times what those differ by.
_ROUNDING, _NOISE_FACTOR = 1e-6, 8


@dataclass(frozen=True)
class Reference:
    """What eager calls of one variant give."""

    framework: frameworks.Framework
    trail: Trail
    rewritten: Sequence[int]  # the outputs that every call writes and none reads, which can be poisoned

    @property
    def drift(self) -> float:
        return max(outputs.largest_error(later, self.trail[0]) for later in self.trail)


def _trail_error(found: Trail, wanted: Trail) -> float:
    return max(map(outputs.largest_error, found, wanted))


class Group:
    """The cases of one workload at one size. `guard` encloses the first run of each variant's code, given its name."""

    def __init__(self, workload: Workload, values: Mapping[str, Value], guard: Guard = contextlib.nullcontext) -> None:
        self.workload = workload
        self._values, self._guard = values, guard
        self._references: dict[str, Reference | Problem] = {}
        # A first replay alone, and then several without a wait, unless the graph holds several calls already.
        self._stretches = (1, 2, 2, 3) if workload.calls_in_graph == 1 else (workload.calls_in_graph,) * 2

    def _build(self, variant: Variant) -> Step:
        arguments = {**self._values, **({"variant": variant.name} if self.workload.builder_takes_variant else {})}
        seeded = frameworks.seedable()
        frameworks.seed()
        built = self.workload.builder(**arguments)
        if frameworks.seedable() != seeded:  # the builder has imported one, which was not seeded
            del built
            return self._build(variant)
        frameworks.allow_compiling_again()
        if isinstance(built, Step):
            return built
        if not callable(built):
            raise Problem(f"its builder must return a function or a launchtax.Step, not {type(built).__name__}")
        return Step(built)

    def _follow(self, runner: Runner, rewritten: Sequence[int] = ()) -> Trail:
        trail = []
        for calls in self._stretches:
            runner.poison(rewritten)
            runner.run(calls)
            trail.append(outputs.snapshot(runner.output))
        return trail

    def _limit(self, found: outputs.Copy, wanted: outputs.Copy) -> float:
        return max(found.tolerance, wanted.tolerance) if self.workload.tolerance is None else self.workload.tolerance

    def _find_rewritten(self, runner: Runner, last: Snapshot) -> list[int]:
        """A stale output could pass only where it hardly changes. Poison shows whether such ones are also inputs."""

        def unchanged() -> list[int]:
            runner.run(1)
            pairs = enumerate(zip(outputs.snapshot(runner.output), last))
            return [at for at, pair in pairs if outputs.relative_error(*pair) <= self._limit(*pair)]

        candidates = unchanged()
        runner.poison(candidates)
        return candidates if {*candidates} <= {*unchanged()} else []

    def _make_reference(self, variant: Variant) -> Reference:
        runner = Runner(self._build(variant), waits=True)
        trail = [] if runner.step.expected else self._follow(runner)
        return Reference(runner.framework, trail, self._find_rewritten(runner, outputs.snapshot(runner.output)))

    def _reference(self, variant: Variant) -> Reference:
        if variant.name not in self._references:
            try:
                with self._guard(variant.name):
                    self._references[variant.name] = self._make_reference(variant)
            except Exception as error:
                self._references[variant.name] = as_problem(error)
                raise
        found = self._references[variant.name]
        if isinstance(found, Problem):
            raise as_problem(found)
        return found

    def _baseline(self) -> Reference:
        baseline = self.workload.variants[0]
        try:
            return self._reference(baseline)
        except Exception as error:
            problem = as_problem(error)
            raise type(problem)(f"its baseline, {baseline.name}, gave nothing to check against: {problem}") from None

    def _compare(self, found: Snapshot, wanted: Snapshot, when: str, against: str) -> float:
        sizes = [[len(copy.doubles) // 8 for copy in each] for each in (found, wanted)]
        if sizes[0] != sizes[1]:
            raise Wrong(f"{when} its outputs have {sizes[0]} elements, and those of {against} have {sizes[1]}")
        errors = list(map(outputs.relative_error, found, wanted))
        for position, (error, limit) in enumerate(zip(errors, map(self._limit, found, wanted))):
            if error > limit:
                how = (
                    f"by {error:.2g}, where the tolerance is {limit:g}"
                    if error < float("inf")
                    else "wholly, as NaN does"
                )
                raise Wrong(f"{when} output {position} differs from {against} {how}")
        return max(errors, default=0)

    def _check_expected(self, runner: Runner) -> float:
        assert runner.step.expected
        found = outputs.snapshot(runner.output)
        wanted = outputs.cut_like(found, runner.step.expected(runner.calls_made))
        return self._compare(found, wanted, f"after {runner.calls_made} calls", "what is expected")

    def _eager_noise(self, variant: Variant) -> float:
        return _trail_error(self._follow(Runner(self._build(variant), waits=False)), self._reference(variant).trail)

    def _check_replays(self, variant: Variant, trail: Trail) -> None:
        """A frozen value is still right in the first replay, so that one shows what the capture itself changes."""
        eager = self._reference(variant).trail
        error, limit = _trail_error(trail, eager), self.workload.replay_tolerance
        if limit is None and error > _ROUNDING:
            first = outputs.largest_error(trail[0], eager[0]) if self.workload.calls_in_graph == 1 else 0
            limit = _NOISE_FACTOR * max(first, self._eager_noise(variant))
        if error > max(limit or 0, _ROUNDING):
            raise Wrong(
                f"over {sum(self._stretches)} calls its graph drifts from eager calls by {error:.2g}; a capture "
                "freezes whatever Python changes between calls, such as a scheduler's rate, so keep that in a tensor"
            )

    def _start(self, variant: Variant, strategy: str) -> Runner:
        framework, step = self._reference(variant).framework, self._build(variant)
        if strategy == "graph":
            return GraphRunner(step, framework, self.workload.calls_in_graph)
        return Runner(step, waits=strategy == "sync")

    def open(self, variant: Variant, strategy: str) -> tuple[Runner, float]:
        """A runner whose outputs were right under that very strategy, and their largest error."""
        own = self._reference(variant)
        wanted = self._baseline().trail if own.trail else []  # first, since a build seeds the generators anew
        runner = self._start(variant, strategy)
        if runner.step.expected:
            runner.poison(own.rewritten)
            runner.run(self.workload.calls_in_graph)
            return runner, self._check_expected(runner)
        if not wanted:
            raise Problem("its baseline has an `expected`, so it needs one too")
        trail = self._follow(runner, own.rewritten)
        if strategy == "graph":
            self._check_replays(variant, trail)
        baseline = self.workload.variants[0]
        against = "eager calls of another build" if variant is baseline else f"the baseline, {baseline.name},"
        whens = (f"at check {number + 1} of {len(trail)}" for number in range(len(trail)))
        return runner, max(self._compare(*each, against) for each in zip(trail, wanted, whens))

    def poison(self, variant: Variant, runner: Runner) -> None:
        runner.run(self.workload.calls_in_graph)  # under `reduce-overhead`, another case's turn ends an output's life
        runner.poison(self._reference(variant).rewritten)

    def check_again(self, variant: Variant, runner: Runner) -> None:
        """After the timed rounds. What a workload with state should give by then, only its `expected` can say."""
        own = self._reference(variant)
        if runner.step.expected:
            self._check_expected(runner)
        elif own.drift == 0:
            self._compare(outputs.snapshot(runner.output), own.trail[0], "after being timed", "the first calls")


class BorrowedGroup(Group):
    """Of a function that cannot be built anew, and whose state is its caller's: no seed is set, and none poisoned."""

    def _build(self, variant: Variant) -> Step:
        return Step(self.workload.builder)

    def _find_rewritten(self, runner: Runner, last: Snapshot) -> list[int]:
        """The outputs that each call allocates anew."""

        def addresses() -> list[int]:
            owned = ((frameworks.owner(leaf), leaf) for leaf in outputs.leaves(runner.output))
            return [
                framework.address(leaf) if framework and framework.is_on_gpu(leaf) else 0 for framework, leaf in owned
            ]

        held, before = runner.output, addresses()
        runner.run(1)
        fresh = [at for at, (one, other) in enumerate(zip(before, addresses())) if one != other]
        del held
        return fresh

    def _eager_noise(self, variant: Variant) -> float:
        return self._reference(variant).drift

    def open(self, variant: Variant, strategy: str) -> tuple[Runner, float]:
        own = self._reference(variant)
        self._compare(own.trail[0], own.trail[0], "from the start", "itself")
        if strategy != "graph":
            return self._start(variant, strategy), 0
        if own.drift > _NOISE_FACTOR * _ROUNDING:
            raise Skip("its output changes from call to call, so checking a graph takes measure(build=...)")
        return super().open(variant, strategy)

    def poison(self, variant: Variant, runner: Runner) -> None:
        if isinstance(runner, GraphRunner):
            super().poison(variant, runner)
