import torch
from stopwatch import report, steps


def step(x: torch.Tensor, v: torch.Tensor) -> None:
    for _ in range(4):
        v -= 0.001 * (x.sin() + 0.1 * v)
        x += 0.001 * v


x, v = torch.linspace(-1, 1, 4096, device="cuda"), torch.zeros(4096, device="cuda")
for _ in steps(1000):
    step(x, v)
    torch.cuda.synchronize()
report(x)
