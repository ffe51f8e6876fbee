"""Names the birds in the clips that a forest microphone sends, from their spectrograms."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

RATE, SPECIES = 16000, 30
torch.manual_seed(0)
with torch.device("cuda"):
    window = torch.hann_window(256)
    layers = [module for _ in range(3) for module in (nn.Conv1d(129, 129, 5, 2), nn.GroupNorm(3, 129), nn.ReLU())]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(129, SPECIES)).eval()


def microphone(clips: int) -> Iterator[Tensor]:
    rng = np.random.default_rng(0)
    seconds = np.arange(RATE, dtype=np.float32) / RATE
    for _ in range(clips):
        song = np.sin(2 * np.pi * rng.uniform(1000, 6000) * seconds) + rng.standard_normal(RATE, np.float32)
        yield torch.from_numpy(song)  # hazard: address


heard: Counter[int] = Counter()
with torch.no_grad():
    for clip in microphone(500):  # hazard: address
        sound = clip.to("cuda")  # hazard: address
        spectrogram = torch.stft(sound, 256, 128, window=window, return_complex=True)  # hazard: address
        loudness = spectrogram.abs().log1p()
        heard[int(model(loudness[None] - loudness.mean()).argmax())] += 1
print(f"{len(heard)} species were heard")
