"""Chooses where a robot should grasp in each point cloud of a parts bin, with the network replayed as a CUDA graph."""

import sys
import time

import torch
import triton
import triton.language as tl
from torch import nn

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 3400 if EAGER else 2800
POINTS, WIDTH, SCANS, WARM_UP, BLOCK = 16384, 256, 32, 10, 256


@triton.jit
def rate_kernel(scores: tl.tensor, heads: tl.tensor, cloud: tl.tensor, COUNT: tl.constexpr, SIZE: tl.constexpr) -> None:
    point = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    grip, clash = tl.load(heads + point), tl.load(heads + COUNT + point)
    opening, tilt = tl.load(heads + 2 * COUNT + point), tl.load(heads + 3 * COUNT + point)
    height, upward = tl.load(cloud + 2 * COUNT + point), tl.load(cloud + 5 * COUNT + point)
    misfit = 0.08 * tl.sigmoid(opening) - 0.03
    approach = tl.maximum(upward * tl.cos(tilt), 0.0)
    score = tl.sigmoid(grip) * tl.sigmoid(-clash) * tl.exp(-800.0 * misfit * misfit) * approach + 0.5 * height
    tl.store(scores + point, score)


def rate(heads: torch.Tensor, cloud: torch.Tensor) -> torch.Tensor:
    grip, clash, opening, tilt = heads
    height, upward = cloud[2], cloud[5]
    success = torch.sigmoid(grip) * torch.sigmoid(-clash)
    misfit = 0.08 * torch.sigmoid(opening) - 0.03
    fit = torch.exp(-800.0 * misfit.square())
    approach = (upward * torch.cos(tilt)).clamp(min=0.0)
    return success * fit * approach + 0.5 * height


class GraspNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(6, 64), nn.ReLU(), nn.Linear(64, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU())
        self.scene = nn.Linear(WIDTH, WIDTH)
        self.decoder = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 128), nn.ReLU())
        self.heads = nn.Parameter(torch.randn(4, 128) / 4)

    def forward(self, cloud: torch.Tensor) -> torch.Tensor:
        features = self.encoder(cloud.T)
        features = features + self.scene(features.amax(dim=0, keepdim=True))
        return self.heads @ self.decoder(features).T


def record_scans() -> torch.Tensor:
    # The rows of a scan are x, y and z in metres, and then the normal.
    positions = torch.rand(SCANS, 3, POINTS) * torch.tensor([0.6, 0.4, 0.2])[:, None]
    normals = nn.functional.normalize(torch.randn(SCANS, 3, POINTS), dim=1)
    return torch.cat([positions, normals], dim=1).pin_memory()


@torch.inference_mode()
def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    scans = record_scans()
    model = GraspNet().to("cuda").eval()
    cloud = scans[0].to("cuda")
    grasp = torch.zeros(7, device="cuda")

    def plan() -> None:
        heads = model(cloud)
        if FUSED:
            scores = torch.empty(POINTS, device="cuda")
            rate_kernel[(POINTS // BLOCK,)](scores, heads, cloud, COUNT=POINTS, SIZE=BLOCK)
        else:
            scores = rate(heads, cloud)
        score, best = scores.max(dim=0, keepdim=True)
        torch.cat([score, cloud.index_select(1, best).flatten()], out=grasp)

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            plan()
    torch.cuda.current_stream().wait_stream(side)

    replan = plan
    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            plan()
        replan = graph.replay

    def pick(cycles: int) -> float:
        confidence, waypoints = 0.0, []
        for cycle in range(cycles):
            cloud.copy_(scans[cycle % SCANS], non_blocking=True)
            replan()
            score, *pose = grasp.tolist()
            waypoints.append([point + 0.05 * normal for point, normal in zip(pose[:3], pose[3:], strict=True)])
            confidence += score
        return confidence / len(waypoints)

    pick(WARM_UP)
    start = time.perf_counter_ns()
    confidence = pick(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {confidence:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
