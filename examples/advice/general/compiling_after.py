import cupy
from stopwatch import report, steps

x = cupy.linspace(-1, 1, 4096)
advance = cupy.ElementwiseKernel("float64 t", "float64 x", "x += 0.01 * sin(x + t)")
for i in steps(60):
    advance(0.1 * i, x)
    x -= x.mean()
    cupy.cuda.Device().synchronize()
report(x)
