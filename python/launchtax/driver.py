"""The few calls of CUDA's driver that no framework offers alike. They act on the thread's current context."""

import ctypes
import functools
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

from .problems import Problem

_NOT_INITIALIZED, _NO_CONTEXT = 3, 201
_NON_BLOCKING, _THREAD_LOCAL, _CAPTURING = 1, 1, 1


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    status = getattr(_library(), name)(*arguments)
    if status:
        text = ctypes.c_char_p()
        _library().cuGetErrorName(status, byref(text))
        raise Problem(f"{name}: {text.value.decode() if text.value else status}")


def _create(name: str, *arguments: object) -> int:
    handle = c_void_p()
    _call(name, byref(handle), *arguments)
    return handle.value or 0


def use_first_gpu() -> None:
    """Makes current the context that every framework shares."""
    _call("cuInit", 0)
    _call("cuCtxSetCurrent", c_void_p(_create("cuDevicePrimaryCtxRetain", 0)))


def bus_id() -> bytes:
    text = ctypes.create_string_buffer(32)
    _call("cuDeviceGetPCIBusId", text, len(text), 0)
    return text.value


def synchronize() -> None:
    _call("cuCtxSynchronize")


def is_healthy() -> bool:
    """False after an error that spoils the context for good, such as a kernel's illegal address."""
    try:
        return _library().cuCtxSynchronize() in (0, _NOT_INITIALIZED, _NO_CONTEXT)
    except OSError:  # there is no driver to spoil
        return True


def free_bytes() -> int:
    free, total = c_size_t(), c_size_t()
    _call("cuMemGetInfo_v2", byref(free), byref(total))
    return free.value


def upload(data: bytes) -> int:
    """The address of a copy that lasts as long as the process."""
    address = _create("cuMemAlloc_v2", c_size_t(len(data)))
    _call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))
    return address


def download(address: int, size: int) -> bytes:
    data = ctypes.create_string_buffer(size)
    _call("cuMemcpyDtoH_v2", data, c_uint64(address), c_size_t(size))
    return data.raw


def fill(address: int, size: int, byte: int) -> None:
    _call("cuMemsetD8_v2", c_uint64(address), ctypes.c_ubyte(byte), c_size_t(size))


def create_stream() -> int:
    return _create("cuStreamCreate", _NON_BLOCKING)


def begin_capture(stream: int) -> None:
    _call("cuStreamBeginCapture_v2", c_void_p(stream), _THREAD_LOCAL)


def captured_nodes(stream: int) -> int:
    """Of the capture that is under way in the stream."""
    status, graph, count = c_int(), c_void_p(), c_size_t()
    _call("cuStreamGetCaptureInfo_v2", c_void_p(stream), byref(status), None, byref(graph), None, None)
    if status.value != _CAPTURING:
        raise Problem("a call that is not allowed in a capture has ended it")
    _call("cuGraphGetNodes", graph, None, byref(count))
    return count.value


class Graph:
    """Ends the capture in a stream, into which it is then launched."""

    def __init__(self, stream: int) -> None:
        self._stream, self._executable, graph = c_void_p(stream), c_void_p(), c_void_p()
        _call("cuStreamEndCapture", self._stream, byref(graph))
        _call("cuGraphInstantiateWithFlags", byref(self._executable), graph, c_uint64(0))
        _call("cuGraphDestroy", graph)
        self._destroy = _library().cuGraphExecDestroy

    def launch(self) -> None:
        _call("cuGraphLaunch", self._executable, self._stream)

    def __del__(self) -> None:
        if hasattr(self, "_destroy"):
            self._destroy(self._executable)


@functools.cache
def make_first_graph() -> None:
    """A process's first graph also pays for the driver's growing pools, which is no part of any one set-up."""
    stream, address = create_stream(), upload(bytes(1))
    begin_capture(stream)
    _call("cuMemsetD8Async", c_uint64(address), ctypes.c_ubyte(0), c_size_t(1), c_void_p(stream))
    graph = Graph(stream)
    graph.launch()
    synchronize()
