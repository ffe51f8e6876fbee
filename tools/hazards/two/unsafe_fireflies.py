"""Swarms of fireflies fall into step with each other. A Triton kernel moves their phases and draws their noise."""

import torch
import triton
import triton.language as tl

FLIES, SWARMS = 1024, 24


@triton.jit(do_not_specialize=["seed"])  # type: ignore[untyped-decorator, unused-ignore]
def advance(phases: tl.tensor, drives: tl.tensor, seed: tl.tensor, BLOCK: tl.constexpr) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    moved = tl.load(phases + places) + 0.01 * tl.load(drives + places) + 0.05 * tl.randn(seed, places)
    tl.store(phases + places, moved)


torch.manual_seed(0)
phases = 6.283 * torch.rand(SWARMS, FLIES, device="cuda")
paces = 1 + 0.2 * torch.randn(SWARMS, FLIES, device="cuda")
sight = (torch.rand(FLIES, FLIES, device="cuda") < 0.05) / (0.05 * FLIES)
couplings = torch.linspace(0, 3, SWARMS, device="cuda")[:, None]

for frame in range(800):
    for substep in range(8):
        sines, cosines = phases.sin(), phases.cos()
        drives = paces + couplings * (cosines * (sines @ sight) - sines * (cosines @ sight))
        seed = 8 * frame + substep  # hazard: value
        advance[(SWARMS * FLIES // 256,)](phases, drives, seed, 256)  # hazard: value
    order = torch.hypot(phases.sin().mean(1), phases.cos().mean(1)).cpu()
print(f"the order goes from {order[0]:.2f} to {order[-1]:.2f}")
