"""Forecasts each region's solar power from the latest satellite images, with the inference replayed as a CUDA graph."""

import math
import sys
import time

import torch
from torch import nn
from torch.cuda.jiterator import _create_jit_fn

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 2200 if EAGER else 2800
SCANS, HISTORY, SIDE, REGION, WIDTH, WARM_UP = 96, 8, 256, 8, 64, 10
DEVICE = "cuda"

POWER_SOURCE = """
template <typename T> T power_in_one_pass(T cloud, T sun, T ambient, T capacity) {
    T clearness = T(1) / (T(1) + ::expf(cloud));
    T irradiance = T(1098) * sun * ::expf(T(-0.057) / sun) * (T(0.2) + T(0.8) * clearness);
    T efficiency = T(1) - T(0.004) * (ambient + T(0.03) * irradiance - T(25));
    return ::fminf(irradiance * efficiency / T(1000), T(0.8)) * capacity;
}
"""
power_in_one_pass = _create_jit_fn(POWER_SOURCE.strip()) if FUSED else None


def power(cloud: torch.Tensor, sun: torch.Tensor, ambient: torch.Tensor, capacity: torch.Tensor) -> torch.Tensor:
    # Haurwitz's clear sky, dimmed by cloud; hot panels lose efficiency, and inverters clip.
    clearness = torch.sigmoid(-cloud)
    irradiance = 1098 * sun * torch.exp(-0.057 / sun) * (0.2 + 0.8 * clearness)
    efficiency = 1 - 0.004 * (ambient + 0.03 * irradiance - 25)
    return (irradiance * efficiency / 1000).clamp(max=0.8) * capacity


def make_network() -> nn.Module:
    layers = [nn.Conv2d(HISTORY, WIDTH, 4, stride=2, padding=1), nn.ReLU(inplace=True)]
    for _ in range(6):
        layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.ReLU(inplace=True)]
    network = nn.Sequential(*layers, nn.Conv2d(WIDTH, 1, 1))
    for layer in network[::2]:
        nn.init.kaiming_normal_(layer.weight)
    return network.eval().to(DEVICE, torch.float16, memory_format=torch.channels_last)


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    network = make_network()
    coarse = torch.rand(1, SCANS + HISTORY, 16, 16)
    archive = (255 * nn.functional.interpolate(coarse, size=SIDE, mode="bilinear")).byte().pin_memory()
    images = archive[:, :HISTORY].to(DEVICE)
    ambient = 15 + 10 * torch.rand(1, 1, SIDE, SIDE, device=DEVICE)
    capacity = torch.rand(1, 1, SIDE, SIDE, device=DEVICE) ** 4
    noon_sun = torch.linspace(0.6, 0.9, SIDE * SIDE, device=DEVICE).view(1, 1, SIDE, SIDE)
    sun = noon_sun.clone()  # the cosine of the zenith angle

    def forecast() -> torch.Tensor:
        brightness = images.to(torch.float16, memory_format=torch.channels_last) / 255
        cloud = nn.functional.interpolate(network(brightness).float(), size=SIDE, mode="bilinear")
        megawatts = (power_in_one_pass or power)(cloud, sun, ambient, capacity)
        return nn.functional.avg_pool2d(megawatts, REGION, divisor_override=1)

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            forecast()
    torch.cuda.current_stream().wait_stream(side)

    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            static_regions = forecast()

    def mean_output(steps: int) -> float:
        total = 0.0
        for step in range(steps):
            scan = step % SCANS
            images.copy_(archive[:, scan : scan + HISTORY], non_blocking=True)
            torch.mul(noon_sun, math.sin(math.pi * (scan + 0.5) / SCANS), out=sun)
            if EAGER:
                regions = forecast()
            else:
                graph.replay()
                regions = static_regions
            total += float(regions.cpu().numpy().mean())
        return total / steps

    mean_output(WARM_UP)
    start = time.perf_counter_ns()
    output = mean_output(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {output:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
