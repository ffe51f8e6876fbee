"""Cases and their keys, and what `list` says about them."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .declaration import STRATEGIES, Value, Variant, Workload
from .problems import Mistake

Settings = Mapping[str, Sequence[str]]
Event = dict[str, object]

MOST_CASES = 10000

# From harness/common/traits.h.
_STRATEGY_TRAITS = {"sync": 1 << 0, "stream": 0, "graph": 1 << 1 | 1 << 3}
_FUSED, _ONE_LANE, _NO_PDL, _NO_FUSED_FORM = 1 << 8, 1 << 11, 1 << 12, 1 << 13


@dataclass(frozen=True)
class Case:
    workload: Workload
    variant: Variant
    strategy: str
    values: Mapping[str, Value]

    @property
    def parameters(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values.items())

    @property
    def key(self) -> str:
        return f"{self.workload.name}/{self.variant.name}/{self.strategy}/{self.parameters}"

    @property
    def obstacle(self) -> str | None:
        if self.strategy not in self.variant.strategies:
            return f"it runs only under {', '.join(self.variant.strategies)}"
        for name, values in self.variant.only.items():
            if self.values[name] not in values:
                return f"it runs only with {name}={','.join(map(str, values))}"
        return None


def _choose(names: Iterable[str], typed: str, what: str) -> str:
    known = {name.lower(): name for name in names}
    if typed.lower() not in known:
        raise Mistake(f"unknown {what} '{typed}'; there {'are: ' + ', '.join(known.values()) if known else 'is none'}")
    return known[typed.lower()]


def _parse_value(workload: Workload, name: str, text: str) -> Value:
    declared = workload.parameters[name]
    if isinstance(declared[0], str):
        return _choose(map(str, declared), text, name)
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise Mistake(f"{name} must be a whole number, not '{text}'")
    return int(text)


def parse_settings(text: str) -> Settings:
    """A word followed by '=' starts a setting, and the words up to the next such one are its values."""
    settings: dict[str, list[str]] = {}
    values = None
    for word, equals in re.findall(r"""([^\s,;"'=]+)\s*(=?)""", text):
        if equals:
            values = settings.setdefault(word.lower(), [])
        elif values is None:
            raise Mistake(f"expected NAME=VALUE, as in n=48, not '{word}'")
        else:
            values.append(word)
    for name in (name for name, given in settings.items() if not given):
        raise Mistake(f"'{name}=' has no value")
    return settings


def parse_key(workloads: Sequence[Workload], key: str) -> Case:
    parts = key.strip().rstrip("/").split("/")
    if len(parts) not in (3, 4):
        raise Mistake(f"'{key}' is not of the form WORKLOAD/VARIANT/STRATEGY/PARAMETERS")
    by_name = {each.name: each for each in workloads}
    workload = by_name[_choose(by_name, parts[0], "workload")]
    variants = {each.name: each for each in workload.variants}
    values = {name: declared[0] for name, declared in workload.parameters.items()}
    for typed, texts in parse_settings("".join(parts[3:])).items():
        name = _choose(workload.parameters, typed, "parameter")
        values[name] = _parse_value(workload, name, ",".join(texts))
    variant = variants[_choose(variants, parts[1], "variant")]
    case = Case(workload, variant, _choose(STRATEGIES, parts[2], "strategy"), values)
    if case.obstacle:
        raise Mistake(f"{case.key} is no case: {case.obstacle}")
    return case


def _sweep(workload: Workload, quick: bool, settings: Settings) -> list[Case]:
    axes = [
        [_parse_value(workload, name, text) for text in settings.get(name.lower(), ())]
        or declared[: 1 if quick else None]
        for name, declared in workload.parameters.items()
    ]
    if math.prod(map(len, axes)) * len(workload.variants) * len(STRATEGIES) > MOST_CASES:
        raise Mistake(f"these settings give more than {MOST_CASES} cases; set fewer values")
    combinations = itertools.product(itertools.product(*axes), workload.variants, STRATEGIES)
    cases = (
        Case(workload, variant, how, dict(zip(workload.parameters, values))) for values, variant, how in combinations
    )
    return [case for case in cases if not case.obstacle]


def _order(case: Case) -> tuple[object, ...]:
    """Cases that are compared must be next to each other."""
    declared = case.workload.parameters
    values = [value if isinstance(value, int) else declared[name].index(value) for name, value in case.values.items()]
    return values[::-1], case.workload.variants.index(case.variant), list(STRATEGIES).index(case.strategy)


def _describe_workload(workload: Workload, settings: Settings, misfit: str) -> Event:
    return {
        "event": "workload",
        "name": workload.name,
        "description": workload.description,
        "item": workload.item,
        "baseline": workload.variants[0].name,
        "size_parameter": next((name for name, values in workload.parameters.items() if type(values[0]) is int), ""),
        "role": "probe" if workload.topic else "work",
        "topic": workload.topic,
        "variants": [{"name": each.name, "description": each.description} for each in workload.variants],
        "parameters": [
            {"name": name, "range": ",".join(map(str, values)), "overridden": name.lower() in settings}
            for name, values in workload.parameters.items()
        ],
        "misfit": misfit,
    }


def _describe_case(case: Case, in_suite: bool, named: bool) -> Event:
    has_fused = any(each.name == "fused" for each in case.workload.variants)
    fusion = _FUSED if case.variant.name == "fused" else 0 if has_fused else _NO_FUSED_FORM
    return {
        "event": "case",
        "key": case.key,
        "workload": case.workload.name,
        "variant": case.variant.name,
        "strategy": case.strategy,
        "parameters": case.parameters,
        "traits": _STRATEGY_TRAITS[case.strategy] | _ONE_LANE | _NO_PDL | fusion,
        "needs_gpu": True,
        "in_suite": in_suite,
        "named": named,
    }


def describe(
    workloads: Sequence[Workload], quick: bool, overrides: str, named: Sequence[Case], beside_built_in: bool
) -> Iterator[Event]:
    """Beside the built-in worker, that one lists the strategies, and is handed the settings that are not for us."""
    settings = parse_settings(overrides)
    known = {name.lower(): name for workload in workloads for name in workload.parameters}
    others = {name: values for name, values in settings.items() if name not in known}
    if beside_built_in:
        yield {"event": "other_settings", "text": " ".join(f"{name}={','.join(others[name])}" for name in others)}
    else:
        for name in others:
            _choose(known.values(), name, "parameter")
        for name, text in STRATEGIES.items():
            yield {"event": "strategy", "name": name, "description": text}
    for workload in workloads:
        try:
            suite, misfit = {case.key: case for case in _sweep(workload, quick, settings)}, ""
        except Mistake as mistake:
            suite, misfit = {}, str(mistake)
        yield _describe_workload(workload, settings, misfit)
        by_key = {case.key: case for case in named if case.workload is workload}
        for case in sorted((suite | by_key).values(), key=_order):
            yield _describe_case(case, case.key in suite, case.key in by_key)
