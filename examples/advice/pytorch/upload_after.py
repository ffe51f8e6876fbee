import torch
from stopwatch import report, steps

torch.manual_seed(0)
frames = torch.randn(8, 2048, 1024).pin_memory()
total = torch.zeros(1024, device="cuda")
for i in steps(300):
    total += frames[i % 8].to("cuda", non_blocking=True).mean(0)
report(total)
