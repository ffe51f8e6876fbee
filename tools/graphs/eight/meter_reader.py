"""Trains a network to read the digits of gas meters from strips that NumPy draws as it goes. The network is a graphed
callable; the CTC loss, whose lengths come from the host, and the optimiser are left eager."""

import sys
import time

import numpy as np
import torch
from torch import nn

EAGER = sys.argv[1:] == ["eager"]
STEPS = 450 if EAGER else 600
BATCH, HEIGHT, GLYPH, MOST_DIGITS, WIDTH = 48, 24, 12, 8, 128
LENGTH = GLYPH * MOST_DIGITS
FRAMES = LENGTH // 4
WARM_UP, REPORT_EVERY = 5, 25
DEVICE = "cuda"


class Camera:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        strokes = self.random.random((11, HEIGHT // 3, GLYPH // 3)) < 0.4
        strokes[0] = False  # the blank
        self.glyphs = strokes.repeat(3, axis=1).repeat(3, axis=2).astype(np.float32)

    def shoot(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lengths = self.random.integers(4, MOST_DIGITS + 1, BATCH)
        labels = self.random.integers(1, 11, (BATCH, MOST_DIGITS)) * (np.arange(MOST_DIGITS) < lengths[:, None])
        strips = self.glyphs[labels].transpose(0, 2, 1, 3).reshape(BATCH, 1, HEIGHT, LENGTH)
        contrast = 0.4 + self.random.random((BATCH, 1, 1, 1), dtype=np.float32)
        return contrast * strips + 0.6 * self.random.random(strips.shape, dtype=np.float32), labels, lengths


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
        self.far = nn.Sequential(nn.Conv2d(32, 64, 3, padding=1), nn.GroupNorm(8, 64), nn.ReLU(), nn.MaxPool2d(2))
        self.project = nn.Linear(64 * HEIGHT // 4, WIDTH)
        self.places = nn.Parameter(0.02 * torch.randn(FRAMES, 1, WIDTH))
        self.context = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, dropout=0.0, norm_first=True)
        self.classify = nn.Linear(WIDTH, 11)

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        features = self.far(self.near(strips))
        frames = self.project(features.flatten(1, 2).permute(2, 0, 1)) + self.places
        return self.classify(self.context(frames)).log_softmax(dim=2)


def main() -> None:
    torch.manual_seed(0)
    camera = Camera()
    reader = Reader().to(DEVICE)
    optimiser = torch.optim.SGD(reader.parameters(), lr=0.02, momentum=0.9, nesterov=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, WARM_UP + STEPS)
    frames = torch.full((BATCH,), FRAMES)
    if not EAGER:
        reader = torch.cuda.make_graphed_callables(reader, (torch.rand(BATCH, 1, HEIGHT, LENGTH, device=DEVICE),))

    def fit(steps: int) -> float:
        reported = 0.0
        for step in range(1, steps + 1):
            strips, labels, lengths = map(torch.from_numpy, camera.shoot())
            optimiser.zero_grad(set_to_none=True)
            loss = nn.functional.ctc_loss(reader(strips.to(DEVICE)), labels.to(DEVICE), frames, lengths)
            loss.backward()
            nn.utils.clip_grad_norm_(reader.parameters(), 2.0)
            optimiser.step()
            schedule.step()
            if step % REPORT_EVERY == 0 or step == steps:
                reported = loss.item()
        return reported

    fit(WARM_UP)
    start = time.perf_counter_ns()
    loss = fit(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {loss:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
