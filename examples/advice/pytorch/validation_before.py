import torch
from stopwatch import report, steps

torch.manual_seed(0)
mean, actions = torch.randn(2, 256, 8, device="cuda")
spread, total = torch.ones_like(mean), torch.zeros_like(mean)
for _ in steps(1000):
    total += torch.distributions.Normal(mean, spread).log_prob(actions)
report(total)
