"""Workloads in Python for `launchtax run --worker FILE.py`, and `measure` for one function. See docs/workloads.md."""

from .declaration import Step, Variant, workload
from .one_function import Measurement, measure
from .problems import Skip

__version__ = "1.2.0"
__all__ = ["Measurement", "Skip", "Step", "Variant", "measure", "workload"]
