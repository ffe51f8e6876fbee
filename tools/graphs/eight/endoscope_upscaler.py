"""Doubles the resolution of an endoscope's video with a network compiled in reduce-overhead mode. Each frame is shown
while the next one is being worked on."""

import sys
import time

import torch
from torch import nn

EAGER = sys.argv[1:] == ["eager"]
STEPS = 3000 if EAGER else 1800
FRAMES, ROWS, COLUMNS, CHANNELS, DEPTH, WARM_UP = 16, 480, 640, 48, 4, 10
DEVICE = "cuda"


class Upscaler(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(3, CHANNELS, 3, padding=1)
        self.body = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(DEPTH))
        self.tail = nn.Conv2d(CHANNELS, 12, 3, padding=1)

    def forward(self, frame: torch.Tensor) -> torch.Tensor:
        picture = frame.permute(0, 3, 1, 2).half() / 255
        features = self.head(picture)
        for layer in self.body:
            features = features + nn.functional.leaky_relu(layer(features), 0.1)
        detail = nn.functional.pixel_shuffle(self.tail(features), 2)
        enlarged = nn.functional.interpolate(picture, scale_factor=2.0, mode="nearest") + 0.1 * detail
        return (255 * enlarged.clamp(0, 1)).to(torch.uint8).permute(0, 2, 3, 1).contiguous()


def record_clip() -> torch.Tensor:
    tissue = nn.functional.interpolate(torch.rand(1, 3, 24, 36), size=(ROWS, COLUMNS + 4 * FRAMES), mode="bilinear")
    pixels = (255 * tissue).byte().permute(0, 2, 3, 1)
    return torch.stack([pixels[:, :, 4 * frame : 4 * frame + COLUMNS] for frame in range(FRAMES)]).contiguous()


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    clip = record_clip().pin_memory()
    network = Upscaler().eval().to(DEVICE, torch.float16, memory_format=torch.channels_last)
    upscale = torch.compile(network, mode="default" if EAGER else "reduce-overhead")
    screens = [torch.zeros(1, 2 * ROWS, 2 * COLUMNS, 3, dtype=torch.uint8).pin_memory() for _ in range(2)]
    drawn = [torch.cuda.Event() for _ in screens]

    def show(index: int) -> float:
        drawn[index % 2].synchronize()
        return float(screens[index % 2].numpy()[0, ::32, ::32].mean())  # for the lamp's control

    def play(frames: int) -> float:
        brightness = 0.0
        for index in range(frames):
            torch.compiler.cudagraph_mark_step_begin()
            frame = clip[index % FRAMES].to(DEVICE, non_blocking=True)
            screens[index % 2].copy_(upscale(frame), non_blocking=True)
            drawn[index % 2].record()
            if index > 0:
                brightness += show(index - 1)
        return (brightness + show(frames - 1)) / frames

    play(WARM_UP)
    start = time.perf_counter_ns()
    brightness = play(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {brightness:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
