"""Inspects circuit boards. A first network scores every patch, and a second grades those that look suspicious."""

import torch
from torch import nn

torch.manual_seed(0)
stages = [
    nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.GroupNorm(8, outputs), nn.SiLU())
    for inputs, outputs, stride in [(3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 64, 1)]
]
backbone, scorer = nn.Sequential(*stages).cuda(), nn.Linear(64, 1).cuda()
grader = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 6)).cuda()
found = torch.zeros(6, device="cuda")

with torch.inference_mode():
    for board in range(800):
        photograph = torch.rand(1, 3, 192, 192, device="cuda")
        patches = backbone(photograph)[0].flatten(1).T
        scores = scorer(patches)[:, 0]
        suspicious = scores > scores.mean() + 1.5 * scores.std()
        chosen = patches[suspicious]  # hazard: shape
        grades = grader(chosen).softmax(1)  # hazard: shape
        found += grades.sum(0)  # hazard: shape
print(f"defects of each grade: {found.round().tolist()}")
