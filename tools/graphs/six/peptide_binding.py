"""Trains a convolutional network to predict which peptides bind an allele, with the whole step in one CUDA graph."""

import math
import sys
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional

EAGER = sys.argv[1:] == ["eager"]
STEPS = 500 if EAGER else 1100
ASSAYS, BATCH, LENGTH, RESIDUES, ALLELES, WIDTH = 65536, 256, 12, 20, 32, 128
PEAK_RATE, WARM_UP, LOG_EVERY = 2e-3, 5, 25


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(WIDTH, WIDTH, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm1d(WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + functional.gelu(self.norm(self.convolution(features)))


class Binder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.descriptors = nn.Buffer(torch.randn(RESIDUES, 32))
        self.trunk = nn.Sequential(nn.Conv1d(32, WIDTH, 1), Block(), Block(), Block(), nn.Flatten())
        self.head = nn.Sequential(nn.Linear(WIDTH * LENGTH, 256), nn.GELU(), nn.Dropout(0.1), nn.Linear(256, ALLELES))

    def forward(self, peptides: torch.Tensor, alleles: torch.Tensor) -> torch.Tensor:
        features = functional.embedding(peptides, self.descriptors).transpose(1, 2)
        return self.head(self.trunk(features)).gather(1, alleles[:, None]).squeeze(1)


def make_assays(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    peptides, alleles = random.integers(RESIDUES, size=(ASSAYS, LENGTH)), random.integers(ALLELES, size=ASSAYS)
    motifs = random.normal(size=(ALLELES, LENGTH, RESIDUES))
    energy = motifs[alleles[:, None], np.arange(LENGTH), peptides].sum(axis=1)
    return peptides, alleles, (energy + random.normal(size=ASSAYS) > 1.0).astype(np.float32)


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    random = np.random.default_rng(0)
    assays = make_assays(random)
    model = Binder().to("cuda")
    rate = torch.tensor(PEAK_RATE, device="cuda")
    optimiser = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0.05, capturable=True)
    batch = [torch.from_numpy(column[:BATCH].copy()).to("cuda") for column in assays]
    running_loss = torch.zeros((), device="cuda")

    def learn() -> None:
        peptides, alleles, binds = batch
        optimiser.zero_grad(set_to_none=True)
        loss = functional.binary_cross_entropy_with_logits(model(peptides, alleles), binds)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        running_loss.add_(loss.detach())

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            learn()
    torch.cuda.current_stream().wait_stream(side)

    update = learn
    if not EAGER:
        optimiser.zero_grad(set_to_none=True)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            learn()
        update = graph.replay

    def train(steps: int) -> list[float]:
        losses = []
        running_loss.zero_()
        for step in range(steps):
            chosen = random.integers(ASSAYS, size=BATCH)
            for target, column in zip(batch, assays, strict=True):
                target.copy_(torch.from_numpy(column[chosen]))
            rate.fill_(PEAK_RATE * 0.5 * (1 + math.cos(math.pi * step / steps)))
            update()
            if (step + 1) % LOG_EVERY == 0:
                losses.append(running_loss.item() / LOG_EVERY)
                running_loss.zero_()
        torch.cuda.synchronize()
        return losses

    train(WARM_UP)
    start = time.perf_counter_ns()
    losses = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {losses[-1]:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
