"""What a file of workloads declares."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from typing import TypeVar

from .problems import Mistake

Value = int | str
Builder = TypeVar("Builder", bound=Callable[..., object])

STRATEGIES = {
    "sync": "call, then wait, for every call",
    "stream": "all calls, then one wait",
    "graph": "captured once by the framework, and replayed as a CUDA graph",
}


@dataclass(frozen=True)
class Step:
    """What a builder may return in place of a bare function.

    output: what `call` writes, if it does not return that. Any array with `__cuda_array_interface__` will do.
    expected: gives the right output after so many calls, as numbers or arrays. It takes the baseline's place.
    stream: the handle of the stream to capture, for work that comes from neither PyTorch nor CuPy.
    """

    call: Callable[[], object]
    output: object = None
    expected: Callable[[int], object] | None = None
    stream: int | None = None


@dataclass(frozen=True)
class Variant:
    """A variant with more than a name. It has cases only under its `strategies`, and at the values in `only`."""

    name: str
    description: str = ""
    strategies: Sequence[str] = tuple(STRATEGIES)
    only: Mapping[str, Sequence[Value]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    builder: Callable[..., object]
    description: str = ""
    variants: Sequence[Variant] = (Variant("plain"),)
    builder_takes_variant: bool = False
    parameters: Mapping[str, Sequence[Value]] = field(default_factory=dict)
    item: str = "call"
    calls: int = 10
    calls_in_graph: int = 1
    tolerance: float | None = None
    replay_tolerance: float | None = None
    topic: str = ""


registry: list[Workload] = []


def _check_names(names: Iterable[object], what: str) -> None:
    """Names become parts of keys, which are matched in any letter case."""
    seen = set()
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            raise Mistake(f"the {what} {name!r} may hold only letters, digits, '-', '_' and '.'")
        if name.lower() in seen:
            raise Mistake(f"the {what} {name!r} is declared twice")
        seen.add(name.lower())


def check(declared: Workload) -> None:
    _check_names((variant.name for variant in declared.variants), "variant")
    _check_names(declared.parameters, "parameter")
    for name, values in declared.parameters.items():
        if not isinstance(values, (list, tuple, range)) or {type(value) for value in values} not in ({int}, {str}):
            raise Mistake(f"the parameter {name!r} needs a list of whole numbers, or of names")
        _check_names(map(str, values), "value")
    for variant in declared.variants:
        for unknown in sorted({*variant.strategies} - {*STRATEGIES} | {*variant.only} - {*declared.parameters}):
            raise Mistake(f"the variant {variant.name!r} names {unknown!r}, which is no strategy or parameter")
    counts = (declared.calls, declared.calls_in_graph)
    if any(type(count) is not int or count < 1 for count in counts) or declared.calls % declared.calls_in_graph:
        raise Mistake("calls must be a positive multiple of calls_in_graph")
    for name, limit in {"tolerance": declared.tolerance, "replay_tolerance": declared.replay_tolerance}.items():
        if limit is not None and not (isinstance(limit, (int, float)) and 0 <= limit < math.inf):
            raise Mistake(f"{name} must be a finite number from 0 up, not {limit!r}")


def _check_builder(declared: Workload) -> None:
    names = [*(["variant"] if declared.builder_takes_variant else []), *declared.parameters]
    try:
        inspect.signature(declared.builder).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise Mistake(f"the builder of {declared.name} is given {', '.join(names) or 'nothing'}: {error}") from None


def workload(
    name: str | None = None,
    *,
    variants: Sequence[str | Variant] = (),
    parameters: Mapping[str, Sequence[Value]] | None = None,
    item: str = "call",
    calls: int = 10,
    calls_in_graph: int = 1,
    tolerance: float | None = None,
    replay_tolerance: float | None = None,
    topic: str = "",
) -> Callable[[Builder], Builder]:
    """Declares a workload. The function that it decorates builds the work, and returns a function or Step that does it.

    The builder is given each parameter by name, and `variant` if there are variants. It is called several times in a
    process, each time with the random generators seeded alike, and must make all state anew.

    name: by default the builder's.
    variants: implementations of the same work. The first is the baseline, whose output the others must give.
    parameters: the values to sweep, as whole numbers or names. `--quick` takes the first of each.
    item: what one call is, for tables and charts.
    calls: in a round, which ends with a wait.
    calls_in_graph: how many of them one graph holds.
    tolerance: the relative error allowed against the baseline. By default it follows the output's type.
    replay_tolerance: the same for a graph against eager calls. By default it follows how well those repeat.
    topic: selects the report's section about a built-in workload.
    """
    if callable(name):
        raise Mistake("write @launchtax.workload(), with the brackets")
    if isinstance(variants, (str, Mapping, AbstractSet)) or any(map(callable, variants)):
        raise Mistake("variants must be a list of names; the builder is given one, and returns that variant's function")
    if not isinstance(parameters or {}, Mapping):
        raise Mistake('parameters must be a dictionary, such as {"batch": [1, 64]}')

    def declare(builder: Builder) -> Builder:
        declared = Workload(
            name=name or builder.__name__,
            builder=builder,
            description=(builder.__doc__ or "").strip().partition("\n")[0].removesuffix("."),
            variants=[each if isinstance(each, Variant) else Variant(each) for each in variants] or Workload.variants,
            builder_takes_variant=bool(variants),
            parameters=parameters or {},
            item=item,
            calls=calls,
            calls_in_graph=calls_in_graph,
            tolerance=tolerance,
            replay_tolerance=replay_tolerance,
            topic=topic,
        )
        _check_names((each.name for each in (*registry, declared)), "workload")
        check(declared)
        _check_builder(declared)
        registry.append(declared)
        return builder

    return declare
