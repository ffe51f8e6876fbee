import cupy
from stopwatch import report, steps


def advance(x: cupy.ndarray, v: cupy.ndarray) -> None:
    for _ in range(3):
        v -= 0.001 * (cupy.sin(x) + 0.1 * v)
        x += 0.001 * v


x, v = cupy.linspace(-1, 1, 4096), cupy.zeros(4096)
for _ in steps(1000):
    advance(x, v)
    cupy.cuda.Device().synchronize()
report(x)
