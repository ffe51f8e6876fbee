"""Renders previews of a neural radiance field from a circling camera, with the ray marcher under torch.compile."""

import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 3800
VIEWS, ROWS, COLUMNS, SAMPLES, OCTAVES, WIDTH = 120, 64, 128, 64, 8, 128
RAYS, NEAR, FAR = ROWS * COLUMNS, 2.0, 6.0


class Renderer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(6 * OCTAVES, WIDTH, dtype=torch.bfloat16)
        self.output = nn.Linear(WIDTH, 4, dtype=torch.bfloat16)  # density and colour
        pixels = torch.cartesian_prod(torch.linspace(-0.25, 0.25, ROWS), torch.linspace(-0.5, 0.5, COLUMNS))
        self.register_buffer("directions", functional.normalize(functional.pad(pixels, (0, 1), value=1.0), dim=1))
        self.register_buffer("distances", torch.linspace(NEAR, FAR, SAMPLES))
        self.register_buffer("frequencies", (2.0 ** torch.arange(OCTAVES)).repeat(2))
        self.register_buffer("phases", torch.tensor([0.0, 0.5 * torch.pi]).repeat_interleave(OCTAVES))

    def field(self, points: torch.Tensor) -> torch.Tensor:
        encoded = torch.sin(points[..., None] * self.frequencies + self.phases)
        features = encoded.reshape(RAYS * SAMPLES, -1).to(torch.bfloat16)
        features = torch.relu(self.hidden(features))
        return self.output(features).float().view(RAYS, SAMPLES, 4)

    def forward(self, pose: torch.Tensor) -> torch.Tensor:
        directions = (self.directions[:, None, :] * pose[:, :3]).sum(dim=2)
        points = pose[:, 3] + self.distances[:, None] * directions[:, None, :]
        values = self.field(points)
        thickness = functional.softplus(values[..., 0]) * ((FAR - NEAR) / SAMPLES)
        transmittance = torch.exp(thickness - thickness.cumsum(dim=1))
        weights = transmittance * (1.0 - torch.exp(-thickness))
        colour = (weights[..., None] * torch.sigmoid(values[..., 1:])).sum(dim=1)
        colour = colour + 1.0 - weights.sum(dim=1, keepdim=True)  # a white background
        return (255.0 * colour.clamp(0.0, 1.0)).to(torch.uint8).view(ROWS, COLUMNS, 3)


def orbit() -> list[torch.Tensor]:
    """A pose's columns are the camera's down, right and forward axes, and its place."""
    angle = torch.arange(VIEWS) * (2.0 * torch.pi / VIEWS)
    place = torch.stack([4.0 * angle.cos(), 4.0 * angle.sin(), torch.ones(VIEWS)], dim=1)
    forward = functional.normalize(-place, dim=1)
    right = torch.stack([-angle.sin(), angle.cos(), torch.zeros(VIEWS)], dim=1)
    poses = torch.stack([torch.linalg.cross(forward, right), right, forward, place], dim=2)
    return [pose.to(DEVICE) for pose in poses]


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    renderer = Renderer().to(DEVICE).eval()
    render = torch.compile(renderer, mode="default" if EAGER else "reduce-overhead", fullgraph=True)
    poses = orbit()
    film = torch.zeros(VIEWS, ROWS, COLUMNS, 3, dtype=torch.uint8).pin_memory()

    def fly(frames: int) -> None:
        for frame in range(frames):
            torch.compiler.cudagraph_mark_step_begin()
            picture = render(poses[frame % VIEWS])
            film[frame % VIEWS].copy_(picture, non_blocking=True)
        torch.cuda.synchronize()

    fly(5)
    start = time.perf_counter_ns()
    fly(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {film.numpy().mean():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
