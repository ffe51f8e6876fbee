"""Trains a convolutional network to score sleep stages from EEG, with the whole step captured as a CUDA graph."""

import math
import sys
import time

import torch
from torch import nn

EAGER = sys.argv[1:] == ["eager"]
STEPS = 550 if EAGER else 850
RECORDS, BATCH, CHANNELS, SAMPLES, HERTZ = 1024, 32, 2, 3000, 100
RHYTHMS = (10.0, 6.0, 13.0, 1.5, 4.0)  # the dominant frequency of each stage
WARM_UP, LOG_EVERY, PEAK_RATE = 5, 10, 1e-3
DEVICE = "cuda"


def make_recordings() -> tuple[torch.Tensor, torch.Tensor]:
    stages = torch.randint(len(RHYTHMS), (RECORDS,))
    frequency = torch.tensor(RHYTHMS)[stages, None, None] + torch.randn(RECORDS, 1, 1)
    turns = frequency * torch.arange(SAMPLES) / HERTZ + torch.rand(RECORDS, CHANNELS, 1)
    return 0.5 * torch.sin(2 * math.pi * turns) + torch.randn(RECORDS, CHANNELS, SAMPLES), stages


def block(inputs: int, outputs: int, width: int, stride: int) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, width, stride, padding=width // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.GELU())


class Scorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            block(CHANNELS, 32, 49, 6),
            nn.MaxPool1d(4),
            block(32, 64, 7, 1),
            block(64, 128, 7, 2),
            block(128, 128, 3, 1),
        )
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(128, len(RHYTHMS)))

    def forward(self, signals: torch.Tensor) -> torch.Tensor:
        centred = signals - signals.mean(2, keepdim=True)
        return self.head(self.features(centred / (centred.std(2, keepdim=True) + 1e-6)).mean(2))


def main() -> None:
    torch.manual_seed(0)
    all_signals, all_stages = (tensor.pin_memory() for tensor in make_recordings())
    signals, stages = all_signals[:BATCH].to(DEVICE), all_stages[:BATCH].to(DEVICE)
    model = Scorer().to(DEVICE)
    rate = torch.tensor(PEAK_RATE, device=DEVICE)
    optimiser = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0.05, capturable=True)

    def train_step() -> torch.Tensor:
        optimiser.zero_grad(set_to_none=True)
        noisy = signals + 0.1 * torch.randn_like(signals)
        loss = nn.functional.cross_entropy(model(noisy), stages, label_smoothing=0.05)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        return loss.detach()

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            train_step()
    torch.cuda.current_stream().wait_stream(side)

    if not EAGER:
        optimiser.zero_grad(set_to_none=True)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            static_loss = train_step()

    def train(steps: int) -> list[float]:
        losses = []
        for step in range(steps):
            first = step * BATCH % RECORDS
            signals.copy_(all_signals[first : first + BATCH], non_blocking=True)
            stages.copy_(all_stages[first : first + BATCH], non_blocking=True)
            rate.fill_(PEAK_RATE * (1 + math.cos(math.pi * step / steps)) / 2)
            if EAGER:
                loss = train_step()
            else:
                graph.replay()
                loss = static_loss
            if (step + 1) % LOG_EVERY == 0:
                losses.append(loss.item())
        torch.cuda.synchronize()
        return losses

    train(WARM_UP)
    start = time.perf_counter_ns()
    losses = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {sum(losses) / len(losses):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
