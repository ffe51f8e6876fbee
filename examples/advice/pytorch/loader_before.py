import torch
from models import mlp
from stopwatch import report, tick
from torch.utils.data import DataLoader, TensorDataset

model = mlp().requires_grad_(False)
data = torch.randn(100 * 4096, 64)
total = torch.zeros(64, device="cuda")
for (batch,) in DataLoader(TensorDataset(data), batch_size=4096):
    tick()
    total += model(batch.cuda()).mean(0)
report(total)
