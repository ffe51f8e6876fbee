import cupy
import numpy
from stopwatch import report, steps

stream = cupy.cuda.Stream(non_blocking=True).use()
u = cupy.sin(cupy.linspace(0, 300, 4096))


def step() -> None:
    u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2]) - 0.001 * u[1:-1] ** 3


kept = []
pool = cupy.cuda.MemoryPool()
for i in steps(2000):
    if i < 1:
        with cupy.cuda.using_allocator(pool.malloc):
            step()
    else:
        if i == 1:
            with cupy.cuda.using_allocator(pool.malloc):
                stream.begin_capture()
                step()
                graph = stream.end_capture()
        graph.launch(stream)
    stream.synchronize()
    if i % 200 == 0:
        kept.append(u.copy())
report(numpy.array([state.get()[5:25] for state in kept]))
