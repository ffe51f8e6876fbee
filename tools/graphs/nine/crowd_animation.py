"""Animates the extras of a film's scenes by guided diffusion over their poses, with a denoising step in a CUDA graph.
A scene's distance from the camera decides how many steps it gets, and NumPy exports its clips."""

import io
import math
import sys
import time

import numpy as np
import torch
from torch import nn
from torch.cuda.jiterator import _create_jit_fn

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
SCENES = 36 if EAGER else 80
EXTRAS, FRAMES, JOINTS, ACTIONS, WIDTH, HEADS, LAYERS = 8, 64, 24, 40, 256, 4, 4
CHANNELS = 3 * JOINTS
QUALITIES = {"background": 12, "middle": 25, "foreground": 50, "close-up": 100}
GUIDANCE, WIDEST_ANGLE = 2.5, 2.0
DEVICE = "cuda"

DENOISE_SOURCE = f"""
template <typename T> T denoise_at_once(T poses, T prompted, T plain, T alpha, T sigma, T next_alpha, T next_sigma) {{
    T velocity = plain + T({GUIDANCE}) * (prompted - plain);
    T clean = ::fminf(::fmaxf(alpha * poses - sigma * velocity, T(-{WIDEST_ANGLE})), T({WIDEST_ANGLE}));
    T noise = (poses - alpha * clean) / sigma;
    return next_alpha * clean + next_sigma * noise;
}}
"""
denoise_at_once = _create_jit_fn(DENOISE_SOURCE.strip()) if FUSED else None


def denoise(poses: torch.Tensor, prompted: torch.Tensor, plain: torch.Tensor, *levels: torch.Tensor) -> torch.Tensor:
    alpha, sigma, next_alpha, next_sigma = levels
    velocity = plain + GUIDANCE * (prompted - plain)
    clean = (alpha * poses - sigma * velocity).clamp(-WIDEST_ANGLE, WIDEST_ANGLE)
    noise = (poses - alpha * clean) / sigma
    return next_alpha * clean + next_sigma * noise


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        query, key, value = self.attend(hidden).view(-1, FRAMES, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        context = nn.functional.scaled_dot_product_attention(query, key, value)
        hidden = hidden + self.merge(context.transpose(1, 2).flatten(2))
        return hidden + self.mix(hidden)


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actions = nn.Embedding(ACTIONS + 1, WIDTH)  # the first stands for no action
        self.frames = nn.Parameter(0.1 * torch.randn(FRAMES, WIDTH))
        self.level = nn.Linear(2, WIDTH)
        self.stem = nn.Linear(CHANNELS, WIDTH)
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CHANNELS))

    def forward(self, poses: torch.Tensor, prompt: torch.Tensor, level: torch.Tensor) -> torch.Tensor:
        return self.head(self.layers(self.stem(poses) + prompt + self.level(level)))


def cosine_schedule(steps: int) -> torch.Tensor:
    angles = torch.linspace(math.pi / 2, 0, steps + 1)
    levels = torch.stack([angles.cos(), angles.sin()], dim=1)
    return torch.cat([levels[:-1], levels[1:]], dim=1).to(DEVICE)


def export(poses: np.ndarray) -> np.ndarray:
    """Smooths each joint's rotation vectors over time, and makes quaternions of them."""
    vectors = ((poses[:, :-2] + 2 * poses[:, 1:-1] + poses[:, 2:]) / 4).reshape(EXTRAS, FRAMES - 2, JOINTS, 3)
    angles = np.linalg.norm(vectors, axis=3, keepdims=True) + 1e-9
    return np.concatenate([np.cos(angles / 2), np.sin(angles / 2) / angles * vectors], axis=3)


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    random = np.random.default_rng(0)
    model = Denoiser().eval().to(DEVICE)
    schedules = [cosine_schedule(steps) for steps in QUALITIES.values()]
    poses = torch.randn(EXTRAS, FRAMES, CHANNELS, device=DEVICE)
    prompt = torch.zeros(2 * EXTRAS, FRAMES, WIDTH, device=DEVICE)
    levels = schedules[0][0].clone()

    def sample_step() -> None:
        prompted, plain = model(torch.cat([poses, poses]), prompt, levels[None, :2]).chunk(2)
        poses.copy_((denoise_at_once or denoise)(poses, prompted, plain, *levels.split(1)))

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            sample_step()
    torch.cuda.current_stream().wait_stream(side)

    step = sample_step
    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            sample_step()
        step = graph.replay

    def animate(scenes: int) -> tuple[float, int]:
        bend, steps = 0.0, 0
        for _ in range(scenes):
            schedule = schedules[random.choice(len(schedules), p=[0.3, 0.35, 0.25, 0.1])]
            actions = np.concatenate([1 + random.integers(ACTIONS, size=EXTRAS), np.zeros(EXTRAS, np.int64)])
            prompt.copy_(model.actions(torch.from_numpy(actions).to(DEVICE))[:, None] + model.frames)
            poses.copy_(torch.from_numpy(random.standard_normal((EXTRAS, FRAMES, CHANNELS), np.float32)))
            for index in range(len(schedule)):
                levels.copy_(schedule[index])
                step()
            clips = export(poses.cpu().numpy())
            np.savez(io.BytesIO(), actions=actions[:EXTRAS], rotations=clips)
            bend += 1 - float(clips[..., 0].mean())
            steps += len(schedule)
        return bend / scenes, steps

    animate(2)
    start = time.perf_counter_ns()
    bend, steps = animate(SCENES)
    elapsed = time.perf_counter_ns() - start
    print(f"result {bend:.6f}")
    print(f"step_ns {elapsed // steps}")


if __name__ == "__main__":
    main()
