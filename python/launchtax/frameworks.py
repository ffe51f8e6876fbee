"""How each framework waits, captures, and shows its arrays. None is imported here: a workload has done that."""

import contextlib
import ctypes
import math
import os
import random
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from . import driver
from .problems import Problem, Skip

Replay = Callable[[], object]

SEED = 1
_MOST_COMPILATIONS = 64
_STRUCT_CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i2": "h", "i4": "i", "i8": "q", "b1": "?"}
_STRUCT_CODES |= {"u1": "B", "u2": "H", "u4": "I", "u8": "Q"}


@dataclass(frozen=True)
class Recorder:
    stream: int
    begin: Callable[[], object]
    end: Callable[[], Replay]
    recover: Callable[[], object] = lambda: None  # after `end` has failed
    memory: object = None  # must outlive the graph


def _doubles(array: Any) -> bytes:
    """Of anything that NumPy can take, whose users all have it."""
    numpy = sys.modules["numpy"]
    array = numpy.asarray(array)
    array = numpy.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array
    return bytes(array.astype("d").tobytes())


def _require_current(gpus: set[int], current: int) -> None:
    for gpu in sorted(gpus - {current}):
        raise Problem(f"an output is on GPU {gpu}, and only the current one, GPU {current}, is waited for")


class Framework:
    """Any array with `__cuda_array_interface__`, by the driver alone. The subclasses use their framework's own ways."""

    def owns(self, value: object) -> bool:
        return hasattr(value, "__cuda_array_interface__")

    def is_on_gpu(self, array: Any) -> bool:
        return True

    def wait(self, output: object) -> None:
        driver.synchronize()

    def check_wait(self, returned: object, arrays: list[Any]) -> None:
        """Refuses outputs that `wait` would not wait for. This one is for the whole of the current GPU."""

    def type_name(self, array: Any) -> str:
        kind = array.__cuda_array_interface__["typestr"][1:]
        return f"float{8 * int(kind[1:])}" if kind[0] == "f" else kind

    def address(self, array: Any) -> int:
        return int(array.__cuda_array_interface__["data"][0])

    def _format(self, array: Any) -> str:
        interface = array.__cuda_array_interface__
        code, shape = _STRUCT_CODES.get(interface["typestr"][1:]), interface["shape"]
        dense = [math.prod(shape[axis + 1 :]) * struct.calcsize(code or "") for axis in range(len(shape))]
        if not code or list(interface.get("strides") or dense) != dense:
            raise Problem(f"an output of type {type(array).__name__} must be contiguous, and hold real numbers")
        return f"{math.prod(shape)}{code}"

    def read(self, array: Any) -> bytes:
        """Its elements as doubles."""
        layout = self._format(array)
        numbers = struct.unpack(layout, driver.download(self.address(array), struct.calcsize(layout)))
        return struct.pack(f"{len(numbers)}d", *numbers)

    def poison(self, array: Any) -> None:
        driver.fill(self.address(array), struct.calcsize(self._format(array)), 0xFF)

    @contextlib.contextmanager
    def recorder(self, stream: int | None) -> Iterator[Recorder]:
        """Meanwhile, the framework's work goes to the recorder's stream."""
        if not stream:
            raise Skip("only PyTorch and CuPy can be captured, unless a launchtax.Step names the stream")
        yield Recorder(stream, lambda: driver.begin_capture(stream), lambda: driver.Graph(stream).launch)


class Host(Framework):
    """NumPy's arrays and numbers."""

    def owns(self, value: object) -> bool:
        return hasattr(value, "__array_interface__") and "numpy" in sys.modules

    def is_on_gpu(self, array: Any) -> bool:
        return False

    def type_name(self, array: Any) -> str:
        return str(array.dtype)

    def read(self, array: Any) -> bytes:
        return _doubles(array)


class Torch(Framework):
    def owns(self, value: object) -> bool:
        return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)

    def is_on_gpu(self, array: Any) -> bool:
        return bool(array.is_cuda)

    def wait(self, output: object) -> None:
        sys.modules["torch"].cuda.synchronize()

    def check_wait(self, returned: object, arrays: list[Any]) -> None:
        gpus = {array.get_device() for array in arrays if self.owns(array) and array.is_cuda}
        _require_current(gpus, sys.modules["torch"].cuda.current_device())

    def type_name(self, array: Any) -> str:
        return str(array.dtype)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def read(self, array: Any) -> bytes:
        array = array.detach().cpu()
        array = (sys.modules["torch"].view_as_real(array.resolve_conj()) if array.is_complex() else array).double()
        array = array.contiguous()
        return (ctypes.c_char * (8 * array.numel())).from_address(array.data_ptr()).raw if array.numel() else b""

    def poison(self, array: Any) -> None:
        with sys.modules["torch"].inference_mode():  # which allows it for every kind of tensor
            array.data.fill_(math.nan if array.is_floating_point() or array.is_complex() else 127)

    @contextlib.contextmanager
    def recorder(self, stream: int | None) -> Iterator[Recorder]:
        torch = sys.modules["torch"]
        side = torch.cuda.ExternalStream(stream) if stream else torch.cuda.Stream()
        graph, pool = torch.cuda.CUDAGraph(), torch.cuda.graph_pool_handle()

        def end() -> Replay:
            graph.capture_end()
            replay: Replay = graph.replay
            return replay

        def recover() -> None:
            """The allocator still serves the failed graph, and random numbers fail until some capture has ended."""
            torch._C._cuda_endAllocateToPool(torch.cuda.current_device(), pool)
            other = torch.cuda.CUDAGraph()
            other.capture_begin(capture_error_mode="thread_local")
            torch.zeros(1, device="cuda")
            other.capture_end()

        # Not `torch.cuda.graph`, which empties the allocator's cache under the cases that are ready to be timed.
        with torch.cuda.stream(side):
            yield Recorder(side.cuda_stream, lambda: graph.capture_begin(pool, "thread_local"), end, recover)


class CuPy(Framework):
    def owns(self, value: object) -> bool:
        return "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray)

    def wait(self, output: object) -> None:
        sys.modules["cupy"].cuda.runtime.deviceSynchronize()

    def check_wait(self, returned: object, arrays: list[Any]) -> None:
        gpus = {array.device.id for array in arrays if self.owns(array)}
        _require_current(gpus, sys.modules["cupy"].cuda.runtime.getDevice())

    def type_name(self, array: Any) -> str:
        return str(array.dtype)

    def read(self, array: Any) -> bytes:
        return _doubles(array.get())

    def poison(self, array: Any) -> None:
        array.fill(math.nan if array.dtype.kind in "fc" else 127)

    @contextlib.contextmanager
    def recorder(self, stream: int | None) -> Iterator[Recorder]:
        cuda = sys.modules["cupy"].cuda
        side = cuda.ExternalStream(stream) if stream else cuda.Stream(non_blocking=True)
        pool = cuda.MemoryPool()  # the shared one would hand the graph's temporaries to others

        with side, contextlib.ExitStack() as capturing:

            def begin() -> None:
                capturing.enter_context(cuda.using_allocator(pool.malloc))
                side.begin_capture()

            def end() -> Replay:
                replay: Replay = side.end_capture().launch
                return replay

            yield Recorder(side.ptr, begin, end, memory=pool)


class Jax(Framework):
    def owns(self, value: object) -> bool:
        return "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array)

    def is_on_gpu(self, array: Any) -> bool:
        return all(device.platform != "cpu" for device in array.devices())

    def wait(self, output: object) -> None:
        sys.modules["jax"].block_until_ready(output)

    def check_wait(self, returned: object, arrays: list[Any]) -> None:
        known = {*map(id, sys.modules["jax"].tree_util.tree_leaves(returned))}
        if not all(id(array) in known for array in arrays if self.owns(array)):
            raise Problem("it must return its outputs as a pytree, or JAX cannot wait for them")

    def type_name(self, array: Any) -> str:
        return str(array.dtype)

    def address(self, array: Any) -> int:
        return id(array)

    def read(self, array: Any) -> bytes:
        return _doubles(array)

    def poison(self, array: Any) -> None:
        """No call can write to it again."""

    def recorder(self, stream: int | None) -> Any:
        raise Skip("JAX has no capture; XLA decides by itself what goes into a graph")


TORCH, CUPY, JAX = Torch(), CuPy(), Jax()
_ALL = (TORCH, CUPY, JAX, Host(), Framework())


def owner(value: object) -> Framework | None:
    return next((framework for framework in _ALL if framework.owns(value)), None)


def at_work(outputs: list[object]) -> Framework:
    """The framework that made these outputs. Where all are on the host, it is the one that has started CUDA."""
    owners = {framework for output in outputs if (framework := owner(output)) and framework.is_on_gpu(output)}
    if JAX in owners and len(owners) > 1:
        raise Problem("its outputs come from JAX and from another framework, and no one wait covers both")
    for framework in _ALL:
        if framework in owners:
            return framework
    if any(map(JAX.owns, outputs)):  # which works in the background there too
        raise Problem("JAX made its outputs on the CPU")
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        return TORCH
    if "cupy" in sys.modules:
        return CUPY
    raise Problem("none of its outputs is on the GPU")


_SEEDERS: dict[str, Callable[[Any], object]] = {
    "numpy": lambda numpy: numpy.random.seed(SEED),
    "torch": lambda torch: torch.manual_seed(SEED),
    "cupy": lambda cupy: cupy.random.reset_states(),  # it then reads CUPY_SEED, and starts cuRAND only if needed
}


def seedable() -> list[str]:
    return [name for name in _SEEDERS if name in sys.modules]


def seed() -> None:
    random.seed(SEED)
    os.environ["CUPY_SEED"] = str(SEED)
    for name in seedable():
        _SEEDERS[name](sys.modules[name])


def allow_compiling_again() -> None:
    """We build a workload several times, and at its limit `torch.compile` would quietly go back to eager."""
    if "torch._dynamo" in sys.modules:
        config = sys.modules["torch._dynamo"].config
        name = "recompile_limit" if hasattr(config, "recompile_limit") else "cache_size_limit"
        setattr(config, name, max(getattr(config, name), _MOST_COMPILATIONS))


def forget_compilations() -> None:
    """Having seen one size, `torch.compile` would compile the next for any size, as no plain program of it does."""
    if "torch._dynamo" in sys.modules:
        sys.modules["torch._dynamo"].reset()
