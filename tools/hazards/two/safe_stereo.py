"""Finds the distance to the nearest obstacle from two cameras, whose pictures are described on two streams."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

SHIFTS = 16
torch.manual_seed(0)
footage = torch.rand(20, 2, 1, 1, 64, 128)
layers = [nn.Sequential(nn.Conv2d(n, 24, 3, padding=1), nn.ELU()) for n in (1, 24, 24, 24)]
describe = nn.Sequential(nn.AvgPool2d(2), *layers).cuda()
refine = nn.Sequential(nn.Conv2d(SHIFTS, 32, 3, padding=1), nn.ELU(), nn.Conv2d(32, SHIFTS, 3, padding=1)).cuda()
staged, pictures = footage[0].clone().pin_memory(), footage[0].cuda()
shifts = torch.arange(1.0, SHIFTS + 1, device="cuda").view(1, -1, 1, 1)
side: Any = torch.cuda.Stream()

distances = []
with torch.no_grad():
    for frame in range(600):
        staged.copy_(footage[frame % len(footage)])
        pictures.copy_(staged, non_blocking=True)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            right = functional.normalize(describe(pictures[1]))
        left = functional.normalize(describe(pictures[0]))
        torch.cuda.current_stream().wait_stream(side)
        matches = torch.stack([(left * right.roll(shift, 3)).sum(1) for shift in range(1, SHIFTS + 1)], 1)
        disparity = ((20 * matches + refine(matches)).softmax(1) * shifts).sum(1)
        distances.append(42 / disparity.max().item())
print(f"the nearest obstacle was {min(distances):.2f} m away")
