"""Plays games of Go in three threads, which share one policy network and keep a board each."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

SIDE, MOVES, PLAYERS = 19, 200, 3
torch.manual_seed(0)
with torch.device("cuda"):
    tower = [module for _ in range(3) for module in (nn.Conv2d(32, 32, 3, padding=1), nn.ReLU())]
    policy = nn.Sequential(nn.Conv2d(1, 32, 5, padding=2), *tower, nn.Conv2d(32, 1, 1), nn.Flatten()).eval()


def move(board: Tensor) -> None:
    logits = policy(board.view(1, 1, SIDE, SIDE))  # hazard: threads
    noisy = logits - torch.empty_like(logits).exponential_().log()  # hazard: threads
    point = noisy.masked_fill(board != 0, -torch.inf).argmax(1, keepdim=True)  # hazard: threads
    board.scatter_(1, point, 1.0).neg_()  # hazard: threads


@torch.no_grad()  # type: ignore[untyped-decorator, unused-ignore]
def play() -> int:
    board = torch.zeros(1, SIDE * SIDE, device="cuda")
    for _ in range(MOVES):  # hazard: threads
        move(board)  # hazard: threads
    return int(board.view(SIDE, SIDE)[6:13, 6:13].sum())


with ThreadPoolExecutor(PLAYERS) as pool:  # hazard: threads
    games = [pool.submit(play) for _ in range(PLAYERS)]  # hazard: threads
print(f"black leads in the centre by {[game.result() for game in games]}")
