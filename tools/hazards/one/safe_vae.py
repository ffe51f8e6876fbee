"""Trains a variational autoencoder. Its rate and the weight of its prior are scheduled on the GPU."""

import torch
from torch import nn
from torch.nn import functional

torch.manual_seed(0)
data = (torch.rand(8192, 784, device="cuda") < 0.2).float()
encoder = nn.Sequential(nn.Linear(784, 256), nn.ELU(), nn.Linear(256, 128), nn.ELU(), nn.Linear(128, 32)).cuda()
decoder = nn.Sequential(nn.Linear(16, 128), nn.ELU(), nn.Linear(128, 256), nn.ELU(), nn.Linear(256, 784)).cuda()
parameters = [*encoder.parameters(), *decoder.parameters()]
averages = [parameter.detach().clone() for parameter in parameters]
rate, beta, total = (torch.tensor(value, device="cuda") for value in (1e-3, 0.0, 0.0))
optimizer = torch.optim.Adam(parameters, lr=rate, fused=True, capturable=True)

for step in range(1, 601):
    batch = data[torch.randint(len(data), [128], device="cuda")]
    mean, log_variance = encoder(batch).chunk(2, 1)
    scores = decoder(mean + (0.5 * log_variance).exp() * torch.randn_like(mean))
    divergence = 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum()
    loss = (functional.binary_cross_entropy_with_logits(scores, batch, reduction="sum") + beta * divergence) / 128
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    with torch.no_grad():
        for average, parameter in zip(averages, parameters):
            average.lerp_(parameter, 0.01)
        rate.mul_(0.998)
        beta.add_(0.005).clamp_(max=1)
        total += loss
    if step % 100 == 0:
        print(f"step {step}: mean loss so far {total.item() / step:.1f}")
