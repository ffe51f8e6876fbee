import torch
from models import mlp
from stopwatch import report, tick

model = mlp().requires_grad_(False)
data = torch.randn(100 * 4096, 64).cuda()
total = torch.zeros(64, device="cuda")
for batch in data.split(4096):
    tick()
    total += model(batch.cuda()).mean(0)
report(total)
