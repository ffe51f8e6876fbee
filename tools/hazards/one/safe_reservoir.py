"""Drives a deep reservoir with noise. Its normalisation and its gate are Triton kernels."""

import torch
import triton
import triton.language as tl

ROWS, WIDTH, LAYERS = 32, 256, 12


@triton.jit  # type: ignore[untyped-decorator, unused-ignore]
def normalise(target: tl.tensor, source: tl.tensor, epsilon: tl.tensor, SIZE: tl.constexpr) -> None:
    places = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    x = tl.load(source + places)
    tl.store(target + places, x * tl.rsqrt(tl.sum(x * x) / SIZE + epsilon))


@triton.jit  # type: ignore[untyped-decorator, unused-ignore]
def leak_in(state: tl.tensor, mixed: tl.tensor, leak: tl.tensor, SIZE: tl.constexpr) -> None:
    row, columns = tl.program_id(0), tl.arange(0, SIZE)
    gate, value = tl.load(mixed + 2 * row * SIZE + columns), tl.load(mixed + (2 * row + 1) * SIZE + columns)
    places = state + row * SIZE + columns
    tl.store(places, (1 - leak) * tl.load(places) + leak * tl.sigmoid(gate) * value)


torch.manual_seed(0)
weights = torch.randn(LAYERS, WIDTH, 2 * WIDTH, device="cuda") / WIDTH**0.5
states = torch.zeros(LAYERS, ROWS, WIDTH, device="cuda")
for step in range(700):
    x = torch.randn(ROWS, WIDTH, device="cuda")
    for depth, (weight, state) in enumerate(zip(weights, states)):
        normal = torch.empty_like(x)
        normalise[(ROWS,)](normal, x + state, 1e-6, WIDTH)
        leak_in[(ROWS,)](state, normal @ weight, 0.5 / (1 + depth), WIDTH)
        x = state
    if step % 150 == 0:
        print(f"step {step}: activity {states.std().item():.3f}")
