"""Distils a large network into a small one in half precision, and adds up the gradients of two batches in each step."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional


def network(width: int, depth: int) -> Any:
    sizes = [128] + (depth - 1) * [width]
    hidden = [nn.Sequential(nn.Linear(n, width), nn.LayerNorm(width), nn.GELU(), nn.Dropout(0.1)) for n in sizes]
    return nn.Sequential(*hidden, nn.Linear(width, 48)).cuda()


torch.manual_seed(0)
examples = torch.randn(20_000, 128, device="cuda")
teacher, student = network(512, 5).eval(), network(128, 2)
optimizer = torch.optim.AdamW(student.parameters(), lr=1e-3, fused=True, capturable=True)
scaler = torch.GradScaler("cuda")
agreed = torch.zeros([], device="cuda")

for step in range(1, 351):
    optimizer.zero_grad()
    for chosen in torch.randint(len(examples), [2, 96], device="cuda"):
        batch = examples[chosen]
        with torch.autocast("cuda", torch.float16):
            with torch.no_grad():
                taught = teacher(batch)
            answers = student(batch)
            loss = functional.kl_div((answers / 2).log_softmax(1), (taught / 2).softmax(1), reduction="batchmean")
        scaled: Any = scaler.scale(loss / 2)
        scaled.backward()
        agreed += (answers.argmax(1) == taught.argmax(1)).float().mean() / 2
    scaler.step(optimizer)
    scaler.update()
print(f"the two agreed on {agreed.item() / step:.1%} of the examples")
