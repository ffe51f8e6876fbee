"""Copies of what a call gave, and how far two of them are apart."""

import dataclasses
import math
import struct
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import frameworks

# What two right implementations may differ by. That of float32 leaves room for TF32. The first name that fits counts.
_TOLERANCES = {"float8": 0.25, "bfloat16": 5e-2, "float16": 1e-2, "float32": 1e-3, "complex64": 1e-3}
_TOLERANCES |= {"float64": 1e-9, "complex128": 1e-9}


class Copy(NamedTuple):
    doubles: bytes
    tolerance: float


Snapshot = list[Copy]


def leaves(output: object) -> list[object]:
    """The arrays and numbers in it, through dictionaries, sequences and dataclasses."""
    if isinstance(output, (int, float)) or frameworks.owner(output):
        return [output]
    if isinstance(output, Mapping):
        parts = [output[key] for key in sorted(output, key=str)]
    elif dataclasses.is_dataclass(output):
        parts = [getattr(output, field.name) for field in dataclasses.fields(output)]
    else:
        parts = list(output) if isinstance(output, (list, tuple)) else []
    return [leaf for part in parts for leaf in leaves(part)]


def _copy(leaf: object) -> Copy:
    framework = frameworks.owner(leaf)
    if not framework:  # a Python float has most often come from float32
        return Copy(struct.pack("d", leaf), _TOLERANCES["float32"] if isinstance(leaf, float) else 0)
    name = framework.type_name(leaf)
    return Copy(framework.read(leaf), next((limit for kind, limit in _TOLERANCES.items() if kind in name), 0))


def snapshot(output: object) -> Snapshot:
    return [_copy(leaf) for leaf in leaves(output)]


def cut_like(model: Snapshot, output: object) -> Snapshot:
    """The output's numbers in the pieces of `model`, so that a plain list can stand for an array."""
    doubles, pieces = b"".join(copy.doubles for copy in snapshot(output)), []
    for copy in model:
        pieces.append(Copy(doubles[: len(copy.doubles)], 0))
        doubles = doubles[len(copy.doubles) :]
    return [*pieces, Copy(doubles, 0)] if doubles else pieces


def _error_by_numpy(found: bytes, wanted: bytes) -> float:
    numpy = sys.modules["numpy"]
    ours, theirs = numpy.frombuffer(found), numpy.frombuffer(wanted)
    differs = ours != theirs
    if not differs.any():
        return 0
    typical = numpy.abs(theirs[numpy.isfinite(theirs)]).sum() / theirs.size
    ours, theirs = ours[differs], theirs[differs]
    with numpy.errstate(all="ignore"):
        worst = float((numpy.abs(ours - theirs) / numpy.maximum(numpy.abs(theirs), typical)).max())
    return math.inf if math.isnan(worst) else worst


def _error_by_hand(ours: Sequence[float], theirs: Sequence[float]) -> float:
    pairs = [(one, other) for one, other in zip(ours, theirs) if one != other]
    if not pairs:
        return 0
    typical = sum(abs(other) for other in theirs if math.isfinite(other)) / len(theirs)
    if not typical or not all(math.isfinite(one) and math.isfinite(other) for one, other in pairs):
        return math.inf
    return max(abs(one - other) / max(abs(other), typical) for one, other in pairs)


def relative_error(found: Copy, wanted: Copy) -> float:
    """The largest, against the wanted element or their mean magnitude if that is larger. NaN is never right."""
    if len(found.doubles) != len(wanted.doubles):
        return math.inf
    if "numpy" in sys.modules:
        return _error_by_numpy(found.doubles, wanted.doubles)
    return _error_by_hand(memoryview(found.doubles).cast("d"), memoryview(wanted.doubles).cast("d"))


def largest_error(found: Snapshot, wanted: Snapshot) -> float:
    return max(map(relative_error, found, wanted), default=0) if len(found) == len(wanted) else math.inf
