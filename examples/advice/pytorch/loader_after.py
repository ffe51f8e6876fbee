import torch
from models import mlp
from stopwatch import report, tick

model = mlp().requires_grad_(False)
data = torch.randn(200 * 512, 64).cuda()
total = torch.zeros(64, device="cuda")
for batch in data.split(512):
    tick()
    total += model(batch.cuda()).mean(0)
report(total)
