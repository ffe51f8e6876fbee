"""Plays the openings of many gomoku games at once with a policy and value network under torch.compile."""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

EAGER = sys.argv[1:] == ["eager"]
STEPS = 2800 if EAGER else 2200
GAMES, SQUARES, PLIES, WIDTH, BLOCKS, WARM_UP = 64, 15 * 15, 40, 512, 4, 10

Evaluator = Callable[[torch.Tensor], tuple[torch.Tensor, torch.Tensor]]


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        gate, signal = self.up(self.norm(features)).chunk(2, dim=1)
        return features + self.down(functional.silu(gate) * signal)


class Player(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(2 * SQUARES, WIDTH)
        self.tower = nn.Sequential(*(Block() for _ in range(BLOCKS)), nn.LayerNorm(WIDTH))
        self.policy, self.value = nn.Linear(WIDTH, SQUARES), nn.Linear(WIDTH, 1)

    def forward(self, boards: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        # The stones of the side to move are 1, and the opponent's are -1.
        stones = torch.cat([boards > 0, boards < 0], dim=1).to(torch.float16)
        features = self.tower(self.stem(stones))
        logits = self.policy(features).float().masked_fill(boards != 0, -torch.inf)
        return logits.softmax(dim=1), self.value(features).float().tanh().squeeze(1)


def play(evaluate: Evaluator, plies: int, random: np.random.Generator) -> float:
    boards, games, imbalance = np.zeros((GAMES, SQUARES), np.int8), np.arange(GAMES), 0.0
    for ply in range(plies):
        if ply % PLIES == 0:
            boards[:] = 0
        torch.compiler.cudagraph_mark_step_begin()
        priors, values = evaluate(torch.from_numpy(boards).to("cuda"))
        cumulative = priors.cpu().numpy().cumsum(axis=1)
        imbalance += float(np.abs(values.cpu().numpy()).mean())
        moves = (cumulative > random.random((GAMES, 1)) * cumulative[:, -1:]).argmax(axis=1)
        boards[games, moves] = 1
        boards *= -1
    return imbalance / plies


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    player = Player().to("cuda", torch.float16).eval()
    evaluate = torch.compile(player, mode="default" if EAGER else "reduce-overhead", fullgraph=True)

    play(evaluate, WARM_UP, random)
    start = time.perf_counter_ns()
    imbalance = play(evaluate, STEPS, random)
    elapsed = time.perf_counter_ns() - start
    print(f"result {imbalance:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
