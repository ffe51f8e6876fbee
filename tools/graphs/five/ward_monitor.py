"""Watches the vital signs of a hospital's beds with a small transformer in a CUDA graph, and turns its outputs into
each patient's chance of a crisis within the shift."""

import sys
import time

import numpy as np
import torch
import triton
import triton.language as tl
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 1600 if EAGER else 3400
BEDS, MINUTES, VITALS, WIDTH, HEADS, CRISES = 256, 64, 16, 128, 4, 8
RECORDED_MINUTES, WARM_UP, TILE = 240, 10, 256
SHIFT_HOURS, ALARM = 8.0, 0.15


def update_risk(risk: torch.Tensor, raw: torch.Tensor, stay: torch.Tensor) -> None:
    """A Weibull model of the time to each crisis, for the share of patients who will ever have it."""
    scale = 48.0 * torch.exp(raw[..., 0])
    shape = 0.5 + 1.5 * torch.sigmoid(raw[..., 1])
    hazard_so_far = (stay / scale) ** shape
    hazard_by_handover = ((stay + SHIFT_HOURS) / scale) ** shape
    survival = torch.exp(hazard_so_far - hazard_by_handover)
    chance = torch.sigmoid(raw[..., 2]) * (1.0 - survival)
    quality = torch.sigmoid(raw[..., 3])  # a noisy signal moves the display less
    risk += 0.2 * quality * (chance - risk)


@triton.jit
def risk_kernel(
    risk: tl.tensor, raw: tl.tensor, stay: tl.tensor, hours: tl.constexpr, crises: tl.constexpr, tile: tl.constexpr
) -> None:
    item = tl.program_id(0) * tile + tl.arange(0, tile)
    so_far = tl.load(stay + item // crises)
    scale = 48.0 * tl.exp(tl.load(raw + 4 * item))
    shape = 0.5 + 1.5 * tl.sigmoid(tl.load(raw + 4 * item + 1))
    survival = tl.exp(tl.exp(shape * tl.log(so_far / scale)) - tl.exp(shape * tl.log((so_far + hours) / scale)))
    chance = tl.sigmoid(tl.load(raw + 4 * item + 2)) * (1.0 - survival)
    quality = tl.sigmoid(tl.load(raw + 4 * item + 3))
    shown = tl.load(risk + item)
    tl.store(risk + item, shown + 0.2 * quality * (chance - shown))


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mix_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        projected = self.project(self.attention_norm(tokens))
        query, key, value = projected.view(BEDS, MINUTES, 3, HEADS, -1).permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        tokens = tokens + self.merge(attended.transpose(1, 2).reshape(BEDS, MINUTES, WIDTH))
        hidden = functional.gelu(self.widen(self.mix_norm(tokens)))
        return tokens + self.narrow(hidden)


class Monitor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(VITALS, WIDTH).half()
        self.layers = nn.Sequential(Layer(), Layer()).half()
        self.head = nn.Linear(WIDTH, 4 * CRISES, bias=False)
        self.register_buffer("positions", (0.1 * torch.randn(MINUTES, WIDTH)).half())
        self.register_buffer("window", torch.zeros(BEDS, MINUTES, VITALS).half())
        self.register_buffer("risk", torch.zeros(BEDS, CRISES))

    def forward(self, latest: torch.Tensor, stay: torch.Tensor) -> torch.Tensor:
        self.window.copy_(torch.cat([self.window[:, 1:], latest[:, None].half()], dim=1))
        tokens = self.layers(self.embed(self.window) + self.positions)
        summary = tokens[:, -8:].mean(dim=1, dtype=torch.float32)
        raw = self.head(summary).view(BEDS, CRISES, 4)
        if FUSED:
            risk_kernel[(BEDS * CRISES // TILE,)](self.risk, raw, stay, SHIFT_HOURS, CRISES, TILE)
        else:
            update_risk(self.risk, raw, stay)
        return self.risk.amax(dim=1)


def record_vitals(random: np.random.Generator) -> np.ndarray:
    """Standard scores, with gaps where a lead has come off."""
    shape = (RECORDED_MINUTES, BEDS, VITALS)
    vitals = random.normal(0.0, 1.0, shape[1:]) + random.normal(0.0, 0.1, shape).cumsum(axis=0)
    vitals[random.random(shape) < 0.03] = np.nan
    return np.asarray(vitals, dtype=np.float32)


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    recording = record_vitals(random)
    monitor = Monitor().to(DEVICE).eval()
    staging = torch.zeros(BEDS, VITALS).pin_memory()
    last_known = staging.numpy()
    latest = torch.zeros(BEDS, VITALS, device=DEVICE)
    stay = (1.0 + 71.0 * torch.rand(BEDS, 1)).to(DEVICE)

    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(3):
            monitor(latest, stay)
    torch.cuda.current_stream().wait_stream(side_stream)

    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            static_worst = monitor(latest, stay)

    def watch(minutes: int) -> float:
        excess = 0.0
        for minute in range(minutes):
            readings = recording[minute % RECORDED_MINUTES]
            np.copyto(last_known, readings.clip(-4.0, 4.0), where=~np.isnan(readings))
            latest.copy_(staging, non_blocking=True)
            if EAGER:
                worst = monitor(latest, stay)
            else:
                graph.replay()
                worst = static_worst
            excess += float(np.maximum(worst.cpu().numpy() - ALARM, 0.0).sum())
        return excess / minutes

    watch(WARM_UP)
    start = time.perf_counter_ns()
    burden = watch(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {burden:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
