"""Marks the foreground of a camera's frames, which come and go through two pinned buffers."""

import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
video = np.random.default_rng(0).integers(256, size=(25, 96, 128, 3), dtype=np.uint8)
stem, head = nn.Conv2d(3, 32, 4, 4).cuda(), nn.Conv2d(32, 1, 1).cuda()
blocks = [
    nn.Sequential(nn.Conv2d(32, 32, 3, padding=reach, dilation=reach), nn.BatchNorm2d(32), nn.Hardswish()).cuda().eval()
    for reach in (1, 2, 4, 8, 1, 2, 4, 8)
]
frame = torch.empty(96, 128, 3, dtype=torch.uint8).pin_memory()
mask = torch.empty(96, 128, dtype=torch.bool).pin_memory()
uploaded, belief = torch.empty_like(frame, device="cuda"), torch.zeros(96, 128, device="cuda")

covered = 0
for number in range(600):
    frame.numpy()[:] = video[number % len(video)]
    with torch.no_grad(), torch.autocast("cuda", torch.float16):
        uploaded.copy_(frame, non_blocking=True)
        x = stem(uploaded.permute(2, 0, 1)[None] / 255)
        for block in blocks:
            x = x + block(x)
        chances = nn.functional.interpolate(head(x), scale_factor=4, mode="bilinear").sigmoid()
        belief.mul_(0.7).add_(chances[0, 0], alpha=0.3)
        mask.copy_(belief > 0.5, non_blocking=True)
    torch.cuda.synchronize()
    covered += int(mask.numpy().sum())
print(f"{covered} pixels of foreground")
