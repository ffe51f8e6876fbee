"""Trains a conditional GAN on calorimeter showers that NumPy simulates as it goes, with a CUDA graph per network."""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 1400
BATCH, DEPTHS, RINGS, LATENT, WIDTH = 256, 20, 12, 31, 256
VOXELS = DEPTHS * RINGS


def simulate_showers(random: np.random.Generator) -> np.ndarray:
    """Each row holds the logarithms of a shower's deposits, and then of its particle's energy."""
    log_energy = random.uniform(0.0, 4.0, (BATCH, 1))
    depth = np.arange(DEPTHS) + 0.5
    peak = 4.0 + log_energy + random.normal(0.0, 0.7, (BATCH, 1))
    along = depth ** (0.5 * peak) * np.exp(-0.5 * depth)
    along /= along.sum(axis=1, keepdims=True)
    across = np.exp(-np.arange(RINGS) / (0.8 + 0.1 * depth[:, None]))
    expected = 50.0 * np.exp(log_energy)[:, :, None] * along[:, :, None] * across
    deposits = expected.reshape(BATCH, VOXELS) * random.exponential(size=(BATCH, VOXELS))
    return np.asarray(np.hstack([np.log1p(deposits), log_energy]) / 4.0, dtype=np.float32)


class Generator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.expand = nn.Linear(LATENT + 1, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.deposit = nn.Linear(WIDTH, VOXELS)

    def forward(self, energy: torch.Tensor) -> torch.Tensor:
        noise = torch.randn(BATCH, LATENT, device=energy.device)
        hidden = self.expand(torch.cat([noise, energy], dim=1))
        hidden = functional.gelu(self.norm(hidden))
        hidden = functional.gelu(self.mix(hidden))
        return torch.cat([functional.softplus(self.deposit(hidden)), energy], dim=1)


class Trainer:
    def __init__(self) -> None:
        self.generator = Generator().to(DEVICE)
        self.critic = nn.Sequential(
            nn.Linear(VOXELS + 1, WIDTH),
            nn.LeakyReLU(0.2),
            nn.Dropout(0.1),
            nn.Linear(WIDTH, WIDTH),
            nn.LeakyReLU(0.2),
            nn.Linear(WIDTH, 1),
        ).to(DEVICE)
        self.generator_optimiser, self.critic_optimiser = (
            torch.optim.Adam(network.parameters(), lr=2e-4, betas=(0.5, 0.999), capturable=True)
            for network in (self.generator, self.critic)
        )
        self.real = torch.zeros(BATCH, VOXELS + 1, device=DEVICE)
        self.mean_loss = torch.zeros((), device=DEVICE)

    def update_critic(self) -> None:
        self.critic_optimiser.zero_grad(set_to_none=True)
        with torch.no_grad():
            fake = self.generator(self.real[:, -1:])
        on_real, on_fake = self.critic(torch.cat([self.real, fake])).chunk(2)
        loss = functional.relu(1.0 - on_real).mean() + functional.relu(1.0 + on_fake).mean()
        loss.backward()
        self.critic_optimiser.step()
        self.mean_loss.lerp_(loss.detach(), 0.02)

    def update_generator(self) -> None:
        self.generator_optimiser.zero_grad(set_to_none=True)
        self.critic.requires_grad_(False)
        fake = self.generator(self.real[:, -1:])
        profile_error = functional.mse_loss(fake.mean(dim=0), self.real.mean(dim=0))
        loss = 10.0 * profile_error - self.critic(fake).mean()
        loss.backward()
        self.critic.requires_grad_(True)
        self.generator_optimiser.step()

    def warm_up(self) -> None:
        side_stream = torch.cuda.Stream()
        side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side_stream):
            for _ in range(3):
                self.update_critic()
                self.update_generator()
        torch.cuda.current_stream().wait_stream(side_stream)


def graphed(update: Callable[[], None]) -> Callable[[], None]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        update()
    replay: Callable[[], None] = graph.replay
    return replay


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    random = np.random.default_rng(0)
    trainer = Trainer()
    trainer.real.copy_(torch.from_numpy(simulate_showers(random)))
    trainer.warm_up()
    update_critic = trainer.update_critic if EAGER else graphed(trainer.update_critic)
    update_generator = trainer.update_generator if EAGER else graphed(trainer.update_generator)

    def train(steps: int) -> None:
        for _ in range(steps):
            trainer.real.copy_(torch.from_numpy(simulate_showers(random)))
            update_critic()
            update_generator()
        torch.cuda.synchronize()

    train(5)
    start = time.perf_counter_ns()
    train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {trainer.mean_loss.item():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
