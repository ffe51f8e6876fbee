"""The workload `front-end`: one more launch of the same tiny kernel, from each way that Python has to launch one.

The kernel has 32 threads, and adds 1 and its other arguments to its first. Each front end is called as its own manual
shows, with whatever can be made beforehand made beforehand. The command finds this file by itself.
"""

import array
import ctypes
import functools
import gc
import importlib
import linecache
import random
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import launchtax
from launchtax import driver
from launchtax.problems import explain

THREADS, LAUNCHES, MOST_ARGUMENTS = 32, 200, 64
EAGER, CAPTURED = ("stream",), ("stream", "graph")

Inputs = list[list[float]]


@dataclass(frozen=True)
class Launch:
    call: Callable[[], object]
    in_place: object = None  # the array that every call adds to, or None where each returns a new one
    stream: int | None = None


Maker = Callable[[Inputs], Launch]
MAKERS: dict[str, Maker] = {}
VARIANTS: list[launchtax.Variant] = []


def front_end(description: str, strategies: Iterable[str] = CAPTURED, sweeps: bool = True) -> Callable[[Maker], Maker]:
    def declare(maker: Maker) -> Maker:
        name = maker.__name__.replace("_", "-")
        MAKERS[name] = maker
        VARIANTS.append(launchtax.Variant(name, description, tuple(strategies), {} if sweeps else {"arguments": [1]}))
        return maker

    return declare


@functools.cache
def load(name: str) -> Any:
    """The collector is kept off the objects of an import, since to go through them is much of a process's time."""
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def fill_in(template: str, count: int, parameter: str, addend: str) -> str:
    """Writes out PARAMETERS and ADDENDS, whose patterns have {} for an argument's name."""
    names = [f"a{number}" for number in range(count)]
    template = template.replace("PARAMETERS", ", ".join(parameter.format(name) for name in names))
    return template.replace("ADDENDS", " + ".join(["1.0", *(addend.format(name) for name in names[1:])]))


@functools.cache
def define(name: str, template: str, count: int, parameter: str = "{}", addend: str = "{}") -> Any:
    """The template's function `bump`, in a module of its own whose source the compilers can look up."""
    source = fill_in(template, count, parameter, addend)
    module = types.ModuleType(f"launchtax_{name}_{count}")
    module.__file__ = f"{module.__name__}.py"
    sys.modules[module.__name__] = module
    linecache.cache[module.__file__] = (len(source), None, source.splitlines(keepends=True), module.__file__)
    exec(compile(source, module.__file__, "exec"), vars(module))
    return module.bump


PYTHON = "def bump(PARAMETERS):\n    return a0 + (ADDENDS)\n"


def cuda_source(count: int) -> str:
    template = 'extern "C" __global__ void bump(PARAMETERS) { a0[threadIdx.x] += ADDENDS; }'
    return fill_in(template, count, "float *{}", "{}[threadIdx.x]").replace("1.0", "1.0f")


# PyTorch comes first, so that the libraries of NVIDIA that it brings are the ones that get loaded.


def tensors(inputs: Inputs, **options: object) -> list[Any]:
    return [load("torch").tensor(values, device="cuda", **options) for values in inputs]


@front_end("PyTorch: x.add_(1)", sweeps=False)
def torch_in_place(inputs: Inputs) -> Launch:
    (x,) = tensors(inputs)
    return Launch(lambda: x.add_(1), x)


@front_end("PyTorch: x + 1, which makes a new tensor", sweeps=False)
def torch_new(inputs: Inputs) -> Launch:
    (x,) = tensors(inputs)
    return Launch(lambda: x + 1)


@front_end("PyTorch: x + 1, recorded by autograd", sweeps=False)
def torch_autograd(inputs: Inputs) -> Launch:
    (x,) = tensors(inputs, requires_grad=True)
    return Launch(lambda: x + 1)


MODULE = """
import torch

class bump(torch.nn.Module):
    def forward(self, x):
        return x + 1
"""


@front_end("PyTorch: x + 1 in an nn.Module", sweeps=False)
def torch_module(inputs: Inputs) -> Launch:
    (x,) = tensors(inputs)
    module = define("module", MODULE, 1)()
    return Launch(lambda: module(x))


TRITON = """
import triton
import triton.language as tl

@triton.jit
def bump(PARAMETERS):
    i = tl.arange(0, 32)
    tl.store(a0 + i, tl.load(a0 + i) + (ADDENDS))
"""


def triton_kernel(count: int) -> Any:
    load("triton")
    return define("triton", TRITON, count, addend="tl.load({} + i)")


@functools.cache
def custom_op(count: int) -> Any:
    kernel, torch = triton_kernel(count), load("torch")

    def launch(*arguments: object) -> None:
        kernel[(1,)](*arguments, num_warps=1)

    schema = fill_in("(PARAMETERS) -> ()", count, "Tensor {}", "").replace("Tensor a0", "Tensor(a0!) a0", 1)
    return torch.library.custom_op(f"launchtax::bump{count}", launch, mutates_args=["a0"], schema=schema)


@front_end("PyTorch: torch.library.custom_op around the launch of `triton`")
def torch_custom_op(inputs: Inputs) -> Launch:
    arguments, op = tensors(inputs), custom_op(len(inputs))
    return Launch(lambda: op(*arguments), arguments[0])


@functools.cache
def compiled(count: int, mode: str) -> Any:
    load("torch._inductor.config").compile_threads = 1  # or its helpers would still be starting as we time
    load("torch._inductor.compile_fx")
    return load("torch").compile(define(mode.replace("-", "_"), PYTHON, count), mode=mode, fullgraph=True)


@front_end("torch.compile")
def torch_compile(inputs: Inputs) -> Launch:
    arguments, function = tensors(inputs), compiled(len(inputs), "default")
    return Launch(lambda: function(*arguments))


@front_end("torch.compile with reduce-overhead, which copies the inputs and replays a graph", EAGER)
def torch_reduce_overhead(inputs: Inputs) -> Launch:
    arguments, function = tensors(inputs), compiled(len(inputs), "reduce-overhead")
    return Launch(lambda: function(*arguments))


@front_end("Triton: kernel[grid](...), on PyTorch's tensors")
def triton(inputs: Inputs) -> Launch:
    arguments, kernel = tensors(inputs), triton_kernel(len(inputs))
    return Launch(lambda: kernel[(1,)](*arguments, num_warps=1), arguments[0])


@front_end("Triton: the handle of the compiled kernel")
def triton_handle(inputs: Inputs) -> Launch:
    arguments, kernel = tensors(inputs), triton_kernel(len(inputs))
    launch = kernel.warmup(*arguments, num_warps=1, grid=(1,))[(1, 1, 1)]
    return Launch(lambda: launch(*arguments), arguments[0])


def cupy_arrays(inputs: Inputs) -> list[Any]:
    return [load("cupy").array(values, dtype="float32") for values in inputs]


@front_end("CuPy: a RawKernel")
def cupy_raw(inputs: Inputs) -> Launch:
    arguments, kernel = tuple(cupy_arrays(inputs)), load("cupy").RawKernel(cuda_source(len(inputs)), "bump")
    return Launch(lambda: kernel((1,), (THREADS,), arguments), arguments[0])


@front_end("CuPy: the ufunc add, in place", sweeps=False)
def cupy_ufunc(inputs: Inputs) -> Launch:
    (x,), add = cupy_arrays(inputs), load("cupy").add
    return Launch(lambda: add(x, 1, out=x), x)


@functools.cache
def own_stream() -> int:
    """For the front ends that are given one. Unlike those that some would make, it never holds up the default stream."""
    driver.use_first_gpu()
    return driver.create_stream()


class DeviceArray:
    """For the front ends that have no arrays of their own."""

    def __init__(self, values: list[float]) -> None:
        own_stream()
        self.address = driver.upload(array.array("f", values).tobytes())
        self.__cuda_array_interface__ = {"shape": (THREADS,), "typestr": "<f4", "data": (self.address, False)}
        driver.synchronize()


def succeeded(status: object, *results: Any) -> Any:
    """cuda.bindings returns a status before its results."""
    if status:
        raise RuntimeError(repr(status))
    return results[0] if results else None


@functools.cache
def bindings_function(count: int) -> Any:
    cuda, nvrtc = load("cuda.bindings.driver"), load("cuda.bindings.nvrtc")
    attributes, device = cuda.CUdevice_attribute, succeeded(*cuda.cuDeviceGet(0))
    major, minor = (
        succeeded(
            *cuda.cuDeviceGetAttribute(getattr(attributes, f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}"), device)
        )
        for part in ("MAJOR", "MINOR")
    )
    program = succeeded(*nvrtc.nvrtcCreateProgram(cuda_source(count).encode(), b"bump.cu", 0, [], []))
    succeeded(*nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture=sm_{major}{minor}".encode()]))
    cubin = bytearray(succeeded(*nvrtc.nvrtcGetCUBINSize(program)))
    succeeded(*nvrtc.nvrtcGetCUBIN(program, cubin))
    return succeeded(*cuda.cuModuleGetFunction(succeeded(*cuda.cuModuleLoadData(cubin)), b"bump"))


@front_end("cuda.bindings: cuLaunchKernel, with the arguments packed beforehand")
def cuda_bindings(inputs: Inputs) -> Launch:
    cuda, arrays = load("cuda.bindings.driver"), [DeviceArray(values) for values in inputs]
    function, stream = bindings_function(len(inputs)), cuda.CUstream(own_stream())
    values = [ctypes.c_uint64(each.address) for each in arrays]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    launch, packed = cuda.cuLaunchKernel, ctypes.addressof(pointers)

    def call(kept_alive: object = (values, pointers)) -> object:
        return launch(function, 1, 1, 1, THREADS, 1, 1, 0, stream, packed, 0)

    return Launch(call, arrays[0], own_stream())


@functools.cache
def core_kernel(count: int) -> tuple[Any, Any]:
    core = load("cuda.core")
    device = core.Device()
    device.set_current()
    program = core.Program(cuda_source(count), "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    return program.compile("cubin").get_kernel("bump"), device.create_stream()


@front_end("cuda.core: launch")
def cuda_core(inputs: Inputs) -> Launch:
    (kernel, stream), arrays = core_kernel(len(inputs)), [DeviceArray(values) for values in inputs]
    launch, config = load("cuda.core").launch, load("cuda.core").LaunchConfig(grid=1, block=THREADS)
    addresses = [each.address for each in arrays]
    return Launch(lambda: launch(stream, config, kernel, *addresses), arrays[0], int(stream.handle))


NUMBA = """
from numba import cuda

@cuda.jit
def bump(PARAMETERS):
    i = cuda.threadIdx.x
    a0[i] += ADDENDS
"""


@front_end("Numba: kernel[blocks, threads, stream](...), on its own device arrays")
def numba(inputs: Inputs) -> Launch:
    cuda = load("numba.cuda")
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False
    kernel, stream = define("numba", NUMBA, len(inputs), addend="{}[i]"), cuda.external_stream(own_stream())
    arguments = [cuda.to_device(load("numpy").array(values, "float32")) for values in inputs]
    driver.synchronize()
    return Launch(lambda: kernel[1, THREADS, stream](*arguments), arguments[0], own_stream())


WARP = """
import warp as wp

@wp.kernel(enable_backward=False)
def bump(PARAMETERS):
    i = wp.tid()
    a0[i] = a0[i] + ADDENDS
"""


@front_end("Warp: wp.launch")
def warp(inputs: Inputs) -> Launch:
    wp = load("warp")
    wp.config.log_level = getattr(wp, "LOG_WARNING", None)  # or every process would print its banner
    kernel = define("warp", WARP, len(inputs), "{}: wp.array(dtype=float)", "{}[i]")
    arguments = [wp.array(values, dtype=float, device="cuda") for values in inputs]
    return Launch(lambda: wp.launch(kernel, THREADS, arguments), arguments[0], wp.get_stream().cuda_stream)


TILELANG = """
import tilelang.language as T

@T.prim_func
def bump(PARAMETERS):
    with T.Kernel(1, threads=32):
        for i in T.Parallel(32):
            a0[i] = a0[i] + ADDENDS
"""


@functools.cache
def tilelang_kernel(count: int) -> Any:
    library = load("tilelang")
    library.set_log_level("ERROR")  # or every process would say what it compiles
    return library.compile(define("tilelang", TILELANG, count, '{}: T.Tensor((32,), "float32")', "{}[i]"))


@front_end("TileLang: a compiled kernel, on PyTorch's tensors")
def tilelang(inputs: Inputs) -> Launch:
    arguments, kernel = tensors(inputs), tilelang_kernel(len(inputs))
    return Launch(lambda: kernel(*arguments), arguments[0])


CUTE = """
from cutlass import cute

@cute.kernel
def kernel(PARAMETERS):
    i, _, _ = cute.arch.thread_idx()
    a0[i] = a0[i] + ADDENDS

@cute.jit
def bump(PARAMETERS, stream):
    kernel(PARAMETERS).launch(grid=(1, 1, 1), block=(32, 1, 1), stream=stream)
"""


@functools.cache
def cute_function(count: int) -> Any:
    float32, cute = load("cutlass").Float32, load("cutlass.cute")
    shapes = [cute.runtime.make_fake_compact_tensor(float32, (THREADS,)) for _ in range(count)]
    stream = cute.runtime.make_fake_stream(use_tvm_ffi_env_stream=True)
    return cute.compile(define("cute", CUTE, count, addend="{}[i]"), *shapes, stream, options="--enable-tvm-ffi")


@front_end("CuTe DSL: a function compiled for TVM FFI, on PyTorch's tensors")
def cute_dsl(inputs: Inputs) -> Launch:
    arguments, function = tensors(inputs), cute_function(len(inputs))
    return Launch(lambda: function(*arguments), arguments[0])


def jax_arrays(inputs: Inputs) -> list[Any]:
    jax = load("jax")
    return [jax.device_put(load("numpy").array(values, "float32"), jax.devices("gpu")[0]) for values in inputs]


@front_end("JAX: x + 1, outside jit", EAGER, sweeps=False)
def jax_eager(inputs: Inputs) -> Launch:
    (x,) = jax_arrays(inputs)
    return Launch(lambda: x + 1)


@front_end("JAX: a function under jax.jit", EAGER)
def jax_jit(inputs: Inputs) -> Launch:
    arguments, function = jax_arrays(inputs), load("jax").jit(define("jax", PYTHON, len(inputs)))
    return Launch(lambda: function(*arguments))


def draw_inputs(count: int) -> Inputs:
    """Small whole numbers, so that float32 counts a million launches exactly."""
    generator = random.Random(count)
    first = [float(generator.randint(1, 100)) for _ in range(THREADS)]
    return [first, *([generator.choice((-1.0, 1.0)) for _ in range(THREADS)] for _ in range(count - 1))]


unusable: dict[str, str] = {}


@launchtax.workload(
    "front-end",
    variants=VARIANTS,
    parameters={"arguments": [1, 4, 16]},
    item="launch",
    calls=LAUNCHES,
    calls_in_graph=LAUNCHES,
    tolerance=0,
    topic="front-end",
)
def build(variant: str, arguments: int) -> launchtax.Step:
    """one more launch of a tiny kernel from each Python front end."""
    if not 1 <= arguments <= MOST_ARGUMENTS:
        raise launchtax.Skip(f"the kernel takes from 1 to {MOST_ARGUMENTS} arguments")
    if variant in unusable:
        raise launchtax.Skip(unusable[variant])
    inputs = draw_inputs(arguments)
    try:
        launch = MAKERS[variant](inputs)
        launch.call()  # most compile only now
    except Exception as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        unusable[variant] = f"{absent} is not installed" if absent else f"{variant} fails to load: {explain(error)}"
        raise launchtax.Skip(unusable[variant]) from None

    def expected(calls: int) -> list[float]:
        times = 1 if launch.in_place is None else 1 + calls
        return [first + times * (1 + sum(others)) for first, *others in zip(*inputs)]

    return launchtax.Step(launch.call, launch.in_place, expected, launch.stream)
