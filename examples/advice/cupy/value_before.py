import cupy
from stopwatch import report, steps

stream = cupy.cuda.Stream(non_blocking=True).use()
u = cupy.sin(cupy.linspace(0, 300, 4096))


def step(dt: float) -> None:
    u[1:-1] += dt * (u[2:] - 2 * u[1:-1] + u[:-2]) - 0.001 * u[1:-1] ** 3


for i in steps(2000):
    step(0.2 * 0.999**i)
    stream.synchronize()
report(u)
