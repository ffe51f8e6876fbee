import cupy
from stopwatch import report, steps

x = cupy.linspace(-1, 1, 4096)
for i in steps(60):
    cupy.ElementwiseKernel("", "float64 x", f"x += 0.01 * sin(x + {0.1 * i})")(x)
    x -= x.mean()
    cupy.cuda.Device().synchronize()
report(x)
