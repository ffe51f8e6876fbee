"""Distils a birdsong classifier into a smaller MLP-Mixer. One CUDA graph holds the augmentation, the teacher on a
stream of its own, and the student's clipped update."""

import math
import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 360 if EAGER else 750
BATCHES, BATCH, FRAMES, BANDS, SPECIES = 16, 128, 64, 128, 200
WARM_UP, PEAK_RATE, TEMPERATURE = 5, 1e-3, 2.0


class MixerBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.time_norm, self.channel_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.over_time = nn.Linear(FRAMES, FRAMES)
        self.widen = nn.Linear(width, 4 * width)
        self.narrow = nn.Linear(4 * width, width)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        tracks = self.time_norm(tokens).transpose(1, 2).contiguous()
        tokens = tokens + functional.gelu(self.over_time(tracks)).transpose(1, 2)
        hidden = functional.gelu(self.widen(self.channel_norm(tokens)))
        return tokens + self.narrow(hidden)


class Mixer(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(BANDS, width)
        self.blocks = nn.Sequential(*(MixerBlock(width) for _ in range(depth)))
        self.norm = nn.LayerNorm(width)
        self.classify = nn.Linear(width, SPECIES)

    def forward(self, spectrograms: torch.Tensor) -> torch.Tensor:
        tokens = self.blocks(self.embed(spectrograms))
        return self.classify(self.norm(tokens.mean(dim=1)))


def record_songs() -> tuple[torch.Tensor, torch.Tensor]:
    """Each species warbles around its own pitch, at its own rate."""
    species = torch.randint(SPECIES, (BATCHES, BATCH), device=DEVICE)
    kind = species[..., None, None]
    frame, band = torch.arange(FRAMES, device=DEVICE)[:, None], torch.arange(BANDS, device=DEVICE)
    pitch = 16.0 + 5.0 * (kind % 20) + 8.0 * torch.sin(0.1 * (1 + kind // 20) * frame)
    songs = 3.0 * torch.exp(-0.1 * (band - pitch) ** 2)
    return songs + 0.3 * torch.randn_like(songs), species


class Distiller:
    def __init__(self) -> None:
        self.teacher = Mixer(512, 4).to(DEVICE, torch.bfloat16).eval().requires_grad_(False)
        self.student = Mixer(256, 2).to(DEVICE)
        self.rate = torch.tensor(0.1 * PEAK_RATE, device=DEVICE)
        self.optimiser = torch.optim.AdamW(self.student.parameters(), lr=self.rate, fused=True, capturable=True)
        self.teacher_stream = torch.cuda.Stream()
        self.songs = torch.zeros(BATCH, FRAMES, BANDS, device=DEVICE)
        self.species = torch.zeros(BATCH, dtype=torch.int64, device=DEVICE)
        self.total_loss = torch.zeros((), device=DEVICE)

    def augment(self) -> torch.Tensor:
        """Another bird in the background, and some bands dropped."""
        loudness = 0.3 * torch.rand(BATCH, 1, 1, device=DEVICE)
        chorus = self.songs + loudness * self.songs.roll(1, dims=0)
        kept = torch.rand(BATCH, 1, BANDS, device=DEVICE) > 0.1
        return (chorus * kept).to(torch.bfloat16)

    def update(self) -> None:
        self.optimiser.zero_grad(set_to_none=True)
        heard = self.augment()
        self.teacher_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.teacher_stream):
            advice = functional.softmax(self.teacher(heard).float() / TEMPERATURE, dim=1)
        with torch.autocast(DEVICE, dtype=torch.bfloat16, cache_enabled=False):
            logits = self.student(heard).float()
        torch.cuda.current_stream().wait_stream(self.teacher_stream)

        softened = functional.log_softmax(logits / TEMPERATURE, dim=1)
        imitation = functional.kl_div(softened, advice, reduction="batchmean")
        loss = functional.cross_entropy(logits, self.species) + 0.5 * TEMPERATURE**2 * imitation
        loss.backward()
        nn.utils.clip_grad_norm_(self.student.parameters(), 1.0)
        self.optimiser.step()
        self.total_loss += loss.detach()


def main() -> None:
    torch.manual_seed(0)
    songs, species = record_songs()
    distiller = Distiller()
    distiller.songs.copy_(songs[0])
    distiller.species.copy_(species[0])

    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(3):
            distiller.update()
    torch.cuda.current_stream().wait_stream(side_stream)

    update = distiller.update
    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        distiller.optimiser.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph):
            distiller.update()
        update = graph.replay

    def train(steps: int) -> float:
        distiller.total_loss.zero_()
        for step in range(steps):
            distiller.songs.copy_(songs[step % BATCHES])
            distiller.species.copy_(species[step % BATCHES])
            distiller.rate.fill_(PEAK_RATE * math.sin(math.pi * (step + 0.5) / STEPS))
            update()
        return float(distiller.total_loss) / steps

    train(WARM_UP)
    start = time.perf_counter_ns()
    loss = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {loss:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
