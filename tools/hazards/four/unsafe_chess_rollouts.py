"""Plays out games on three threads that share one policy network, and reports the mean value that each saw."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

WORKERS, GAMES, MOVES, WIDTH, PLIES = 3, 32, 218, 128, 200
torch.manual_seed(0)
with torch.device("cuda"):
    trunk = nn.Sequential(nn.Linear(WIDTH, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU())
    policy, critic = nn.Linear(256, MOVES), nn.Linear(256, 1)
    effect = nn.Embedding(MOVES, WIDTH)


def play_ply(positions: torch.Tensor, values: torch.Tensor) -> None:
    features = trunk(positions)  # hazard: threads
    moves = torch.multinomial(policy(features).softmax(1), 1)[:, 0]  # hazard: threads
    values += critic(features).tanh()  # hazard: threads
    positions.add_(effect(moves)).tanh_()  # hazard: threads


def play() -> float:
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        positions, values = torch.randn(GAMES, WIDTH, device="cuda"), torch.zeros(GAMES, 1, device="cuda")
        for _ in range(PLIES):  # hazard: threads
            play_ply(positions, values)  # hazard: threads
        return float(values.mean()) / PLIES


torch.cuda.synchronize()
with ThreadPoolExecutor(WORKERS) as pool:
    results = [pool.submit(play) for _ in range(WORKERS)]  # hazard: threads
print("mean values:", ", ".join(f"{result.result():.3f}" for result in results))
