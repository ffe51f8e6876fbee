import cupy
from stopwatch import report, steps

stream = cupy.cuda.Stream(non_blocking=True).use()
frames = cupy.sin(cupy.arange(2000 * 1024.0)).reshape(2000, 1024)
mean, spread = cupy.zeros((2, 1024))
frame = cupy.empty(1024)


def step(frame: cupy.ndarray) -> None:
    mean[...] = 0.99 * mean + 0.01 * frame
    spread[...] = 0.99 * spread + 0.01 * (frame - mean) ** 2


pool = cupy.cuda.MemoryPool()
for i in steps(2000):
    frame[...] = frames[i]
    if i < 1:
        with cupy.cuda.using_allocator(pool.malloc):
            step(frame)
    else:
        if i == 1:
            with cupy.cuda.using_allocator(pool.malloc):
                stream.begin_capture()
                step(frame)
                graph = stream.end_capture()
        graph.launch(stream)
    stream.synchronize()
report(spread)
