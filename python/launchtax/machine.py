"""The launching thread's core, and the GPU's state. They follow affinity.c, core_watch.c and monitor.c."""

import contextlib
import ctypes
import os
import time
from collections.abc import Iterator

from . import driver
from .problems import Problem

# From nvml.h.
_SM_CLOCK = 1
_THROTTLES = {0x20 | 0x40: "heat", 0x8 | 0x80: "a hardware slow-down", 0x4: "its power limit"}


@contextlib.contextmanager
def pinned(core: int) -> Iterator[None]:
    """Only the calling thread, and only meanwhile, so that a framework's own threads stay free."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core} & allowed or allowed)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def current_core() -> int:
    return int(ctypes.CDLL(None).sched_getcpu())


def _test_loop_ns() -> int:
    start = time.monotonic_ns()
    for _ in range(4000):
        pass
    return time.monotonic_ns() - start


def _pause() -> None:
    """A nap lets a hypervisor move this virtual core. It would only lower the clock of a real one."""
    if not os.path.exists("/sys/devices/system/cpu/cpu0/cpufreq"):
        time.sleep(300e-6)


class CoreWatch:
    """Tells whether the thread has its core to itself, by a loop that a busy sibling thread slows down."""

    def __init__(self, patience_ms: int, turns: int) -> None:
        self._best_ns = _test_loop_ns()
        self._turn_ns = patience_ms * 1_000_000 // turns
        self._deadline_ns = self._turns = self._shared_turns = 0
        for _ in range(2 * patience_ms):
            _pause()
            self._is_quiet()

    def _is_quiet(self) -> bool:
        loop_ns = _test_loop_ns()
        self._best_ns = min(self._best_ns, loop_ns)
        return loop_ns <= 1.25 * self._best_ns

    def _await_quiet(self) -> bool:
        while time.monotonic_ns() < self._deadline_ns:
            if self._is_quiet():
                return True
            _pause()
        return False

    def begin_turn(self) -> None:
        self._turns += 1
        self._deadline_ns = time.monotonic_ns() + self._turn_ns
        self._await_quiet()

    def should_retake(self) -> bool:
        """True if the turn was disturbed and the core is quiet again."""
        if self._is_quiet():
            return False
        quiet = self._await_quiet()
        self._shared_turns += not quiet
        return quiet

    @property
    def mostly_shared(self) -> bool:
        return 4 * self._shared_turns > 3 * self._turns


class Monitor:
    """Reads the GPU's state through NVML, once a framework has started CUDA. Without NVML nothing is known."""

    def __init__(self) -> None:
        self._device = ctypes.c_void_p()
        with contextlib.suppress(OSError, Problem):
            self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
            if self._nvml.nvmlInitWithFlags(0) == 0:
                self._nvml.nvmlDeviceGetHandleByPciBusId_v2(driver.bus_id(), ctypes.byref(self._device))

    def sm_clock_mhz(self) -> int | None:
        mhz = ctypes.c_uint()
        known = self._device and self._nvml.nvmlDeviceGetClockInfo(self._device, _SM_CLOCK, ctypes.byref(mhz)) == 0
        return mhz.value if known else None

    def throttling(self) -> str | None:
        reasons = ctypes.c_uint64()
        if self._device:
            self._nvml.nvmlDeviceGetCurrentClocksThrottleReasons(self._device, ctypes.byref(reasons))
        return next((cause for bits, cause in _THROTTLES.items() if reasons.value & bits), None)
