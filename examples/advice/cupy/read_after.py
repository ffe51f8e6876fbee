import cupy
from stopwatch import report, steps

x = cupy.sin(cupy.linspace(0, 300, 4096))
for _ in steps(2000):
    x += 0.001
    x /= x.max()
report(x)
