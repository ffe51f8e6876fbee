"""Simulates a mass-spring flag in gusty wind with PyTorch, replaying one CUDA graph for each frame."""

import sys
import time

import torch

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 4000
ROWS, COLUMNS, SUBSTEPS = 32, 48, 3
SPACING, DT = 0.03, 0.001
STIFFNESS, DAMPING = 40_000.0, 15.0  # for unit masses
BALL_RADIUS = 0.25


class Flag:
    def __init__(self) -> None:
        row, column = torch.meshgrid(torch.arange(ROWS), torch.arange(COLUMNS), indexing="ij")
        flat = torch.stack([column, torch.zeros_like(row), row], dim=2).reshape(-1, 3) * SPACING
        node = row * COLUMNS + column
        # Springs run along the rows, the columns and both diagonals.
        heads = torch.cat([part.flatten() for part in (node[:, 1:], node[1:], node[1:, 1:], node[1:, :-1])])
        tails = torch.cat([part.flatten() for part in (node[:, :-1], node[:-1], node[:-1, :-1], node[:-1, 1:])])
        self.heads, self.tails = heads.to(DEVICE), tails.to(DEVICE)
        self.rest_length = (flat[heads] - flat[tails]).norm(dim=1, keepdim=True).to(DEVICE)
        self.is_free = (column > 0).reshape(-1, 1).float().to(DEVICE)
        self.position = flat.to(DEVICE)
        self.velocity = torch.zeros_like(self.position)
        self.gravity = torch.tensor([0.0, 0.0, -9.81], device=DEVICE)
        self.breeze = torch.tensor([6.0, 1.5, 0.0], device=DEVICE)
        self.ball = torch.tensor([0.9, 0.4, 0.3], device=DEVICE)
        self.clock = torch.zeros((), device=DEVICE)

    def spring_forces(self) -> torch.Tensor:
        span = self.position[self.heads] - self.position[self.tails]
        length = span.norm(dim=1, keepdim=True)
        direction = span / length.clamp(min=1e-6)
        parting = self.velocity[self.heads] - self.velocity[self.tails]
        stretch_rate = (parting * direction).sum(dim=1, keepdim=True)
        tension = STIFFNESS * (length - self.rest_length) + DAMPING * stretch_rate
        pull = tension * direction
        force = torch.zeros_like(self.position)
        force.index_add_(0, self.tails, pull)
        force.index_add_(0, self.heads, pull, alpha=-1.0)
        return force

    def wind_forces(self) -> torch.Tensor:
        gust = 1.0 + 0.4 * torch.sin(3.0 * self.clock - 4.0 * self.position[:, :1])
        airflow = gust * self.breeze - self.velocity
        return 0.5 * airflow * airflow.norm(dim=1, keepdim=True)

    def contact_forces(self) -> torch.Tensor:
        outward = self.position - self.ball
        distance = outward.norm(dim=1, keepdim=True)
        depth = torch.relu(BALL_RADIUS - distance)
        return STIFFNESS * depth * outward / (distance + 1e-6)

    def advance_frame(self) -> None:
        wind = self.wind_forces()
        for _ in range(SUBSTEPS):
            force = self.spring_forces() + self.contact_forces()
            force = force + wind + self.gravity
            self.velocity += DT * force * self.is_free
            self.position += DT * self.velocity
        self.clock += SUBSTEPS * DT


def main() -> None:
    flag = Flag()
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            flag.advance_frame()
    torch.cuda.current_stream().wait_stream(stream)

    advance = flag.advance_frame
    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            flag.advance_frame()
        advance = graph.replay
    advance()

    torch.cuda.synchronize()
    start = time.perf_counter_ns()
    for _ in range(STEPS):
        advance()
    torch.cuda.synchronize()
    elapsed = time.perf_counter_ns() - start
    print(f"result {flag.position.norm(dim=1).mean().item():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
