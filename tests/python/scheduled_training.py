"""A training step for the real PyTorch. A graph freezes the learning rate, which matters only if it is scheduled."""

import launchtax


@launchtax.workload(parameters={"rate": ["constant", "scheduled"]})
def training(rate):
    import torch

    model, batch = torch.nn.Linear(64, 64).cuda(), torch.randn(16, 64, device="cuda")
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.99 if rate == "scheduled" else 1)

    def step():
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
        scheduler.step()
        return loss.detach()

    return step
