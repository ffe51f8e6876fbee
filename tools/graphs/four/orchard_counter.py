"""Finds fruit in the frames of four cameras with a half-precision detector in a CUDA graph, keeping the best boxes."""

import sys
import time
from itertools import pairwise

import torch
import triton
import triton.language as tl
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 200 if EAGER else 6000
FRAMES, CAMERAS, SIDE, STRIDE, KEPT = 16, 4, 256, 8, 32
GRID = SIDE // STRIDE
CELLS, TILE = CAMERAS * GRID * GRID, 128
Detections = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # low corners, high corners and scores


def decode(raw: torch.Tensor, cells: torch.Tensor) -> Detections:
    """Turns the head's outputs into boxes, in fractions of the frame."""
    centre = (2.0 * torch.sigmoid(raw[:, 0:2]) - 0.5 + cells) / GRID
    half_size = 0.04 * torch.exp(raw[:, 2:4].clamp(max=2.0))
    low = (centre - half_size).clamp(0.0, 1.0)
    high = (centre + half_size).clamp(0.0, 1.0)
    fruit = torch.sigmoid(raw[:, 4])
    ripe = torch.sigmoid(raw[:, 5])
    centred = torch.sigmoid(raw[:, 6])
    hidden = torch.sigmoid(raw[:, 7])
    score = torch.sqrt(fruit * centred) * ripe * (1.0 - 0.5 * hidden)
    return low, high, score


@triton.jit
def decode_kernel(
    low: tl.tensor,
    high: tl.tensor,
    score: tl.tensor,
    raw: tl.tensor,
    cells: tl.tensor,
    grid_side: tl.constexpr,
    tile: tl.constexpr,
) -> None:
    cell = tl.program_id(0) * tile + tl.arange(0, tile)
    row = raw + 8 * cell
    for axis in tl.static_range(2):
        centre = (2.0 * tl.sigmoid(tl.load(row + axis)) - 0.5 + tl.load(cells + 2 * cell + axis)) / grid_side
        half_size = 0.04 * tl.exp(tl.minimum(tl.load(row + 2 + axis), 2.0))
        tl.store(low + 2 * cell + axis, tl.minimum(tl.maximum(centre - half_size, 0.0), 1.0))
        tl.store(high + 2 * cell + axis, tl.minimum(tl.maximum(centre + half_size, 0.0), 1.0))
    fruit = tl.sigmoid(tl.load(row + 4))
    ripe = tl.sigmoid(tl.load(row + 5))
    centred = tl.sigmoid(tl.load(row + 6))
    hidden = tl.sigmoid(tl.load(row + 7))
    tl.store(score + cell, tl.sqrt(fruit * centred) * ripe * (1.0 - 0.5 * hidden))


def decode_at_once(raw: torch.Tensor, cells: torch.Tensor) -> Detections:
    low, high, score = torch.empty_like(cells), torch.empty_like(cells), cells.new_empty(CELLS)
    decode_kernel[(CELLS // TILE,)](low, high, score, raw, cells, GRID, TILE)
    return low, high, score


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (4, 32, 64, 128)  # colour and depth come in
        self.stages = nn.ModuleList(nn.Conv2d(narrow, wide, 3, 2, 1) for narrow, wide in pairwise(widths))
        self.context = nn.Conv2d(widths[-1], widths[-1], 3, padding=1)
        self.head = nn.Linear(widths[-1], 8, bias=False)
        for layer in (*self.stages, self.context, self.head):
            nn.init.kaiming_normal_(layer.weight)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        features = frames.permute(0, 3, 1, 2).half() / 255.0
        for stage in self.stages:
            features = functional.silu(stage(features))
        features = features + functional.silu(self.context(features))
        return self.head(features.permute(0, 2, 3, 1).reshape(CELLS, -1)).float()


def best_boxes(detector: Detector, frames: torch.Tensor, cells: torch.Tensor) -> torch.Tensor:
    raw = detector(frames)
    low, high, score = decode_at_once(raw, cells) if FUSED else decode(raw, cells)
    best, where = score.view(CAMERAS, -1).topk(KEPT, dim=1)
    corners = torch.cat([low, high], dim=1).view(CAMERAS, -1, 4)
    corners = corners.gather(1, where[:, :, None].expand(-1, -1, 4))
    return torch.cat([corners, best[:, :, None]], dim=2)


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    detector = Detector().to(DEVICE, torch.float16, memory_format=torch.channels_last).eval()
    footage = torch.randint(256, (FRAMES, CAMERAS, SIDE, SIDE, 4), dtype=torch.uint8).pin_memory()
    places = torch.arange(GRID, dtype=torch.float32)
    cells = torch.cartesian_prod(places, places).repeat(CAMERAS, 1).to(DEVICE)
    frames = footage[0].to(DEVICE, copy=True)
    survey = torch.zeros(FRAMES, CAMERAS, KEPT, 5, device=DEVICE)

    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(3):
            best_boxes(detector, frames, cells)
    torch.cuda.current_stream().wait_stream(side_stream)

    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            static_boxes = best_boxes(detector, frames, cells)

    def drive_along(steps: int) -> None:
        for step in range(steps):
            frames.copy_(footage[step % FRAMES], non_blocking=True)
            if EAGER:
                boxes = best_boxes(detector, frames, cells)
            else:
                graph.replay()
                boxes = static_boxes
            survey[step % FRAMES].copy_(boxes)
        torch.cuda.synchronize()

    drive_along(10)
    start = time.perf_counter_ns()
    drive_along(STEPS)
    elapsed = time.perf_counter_ns() - start
    found = survey.cpu()
    sizes = found[..., 2:4] - found[..., 0:2]
    print(f"result {found[..., 4].mean() + sizes.mean():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
