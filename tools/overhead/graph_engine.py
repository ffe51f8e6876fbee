"""Measures how much slower an engine starts under `launchtax profile`. It needs a GPU and PyTorch.

python3 tools/overhead/graph_engine.py LAUNCHTAX [OPTION of profile...]

The engine does next to nothing but warm up and capture a graph of 108 nodes for each of 300 batch sizes. A host's speed
changes from moment to moment, so engines with and without the tracer start side by side. It fails beyond a quarter.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

GRAPHS, LAYERS, WIDTH = 300, 12, 256
ROUNDS, PAIRS_A_ROUND, ALLOWED = 3, 3, 0.25


def start_engine(started: float) -> None:
    import torch

    layers = [[torch.nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(2)] for _ in range(LAYERS)]

    def model(x: torch.Tensor) -> torch.Tensor:
        for first, second in layers:
            a, b = first(x), second(x)
            gated = torch.tanh(torch.sigmoid(a) * b + a) * 0.5
            x = gated * gated + b
        return x

    ready, pool, graphs = time.monotonic(), torch.cuda.graph_pool_handle(), []
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        for size in range(1, GRAPHS + 1):
            batch, graph = torch.randn(size, WIDTH, device="cuda"), torch.cuda.CUDAGraph()
            model(batch)
            graph.capture_begin(pool=pool)
            graphs.append((graph, batch, model(batch)))
            graph.capture_end()
    torch.cuda.synchronize()
    print("seconds", time.monotonic() - started, time.monotonic() - ready)


def time_engine(tracer: list[str]) -> tuple[float, float]:
    """The seconds until it is ready, and those that it spent on its graphs."""
    with tempfile.TemporaryDirectory() as folder:
        before = [*tracer, "-o", f"{folder}/profile.h5", "--"] if tracer else []
        command = [*before, sys.executable, __file__, "--engine", str(time.monotonic())]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"^seconds (\S+) (\S+)", run.stdout, re.MULTILINE)
    if not found:
        sys.exit(f"the engine did not start:\n{run.stderr}")
    return float(found[1]), float(found[2])


def main(launchtax: str, *options: str) -> int:
    tracers = [[], [launchtax, "profile", *options]] * PAIRS_A_ROUND
    with ThreadPoolExecutor(len(tracers)) as pool:
        times = [each for _ in range(ROUNDS) for each in pool.map(time_engine, tracers)]
    plain, traced = ([statistics.median(part) for part in zip(*times[side::2])] for side in (0, 1))
    for title, (start, graphs) in (("Without the tracer", plain), ("With it", traced)):
        print(f"{title}: {start:.2f} s, of which {graphs:.2f} s for the graphs")
    print(f"It starts {traced[0] / plain[0] - 1:.0%} slower, and {ALLOWED:.0%} is allowed")
    return int(traced[0] > (1 + ALLOWED) * plain[0])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--engine"]:
        start_engine(float(sys.argv[2]))
    else:
        sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
