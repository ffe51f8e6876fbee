"""Learns to run heat pumps by deep Q-learning on houses that NumPy simulates. Choosing actions and the loss are two
functions under torch.compile."""

import sys
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 650
HOUSES, SENSES, SETTINGS, WIDTH, BATCH = 256, 8, 4, 128, 1024
WARM_UP, KEPT_TICKS, TICKS_A_DAY = 8, 256, 96
DISCOUNT, EXPLORATION, TARGET_RATE = 0.9, 0.1, 0.02


class Street:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.leak, self.power = random.uniform(0.01, 0.03, HOUSES), random.uniform(0.6, 1.0, HOUSES)
        self.indoors, self.wanted = random.normal(19.0, 2.0, HOUSES), random.uniform(18.0, 22.0, HOUSES)
        self.clock = random.uniform(0.0, 2.0 * np.pi, HOUSES)
        self.outdoors, self.price = np.full(HOUSES, 4.0), np.ones(HOUSES)

    def sense(self) -> np.ndarray:
        weather = [(self.indoors - self.wanted) / 3.0, self.outdoors / 10.0, np.sin(self.clock), np.cos(self.clock)]
        fabric = [50.0 * self.leak, self.power, self.wanted / 20.0, self.price]
        return np.stack(weather + fabric, axis=1, dtype=np.float32)

    def advance(self, settings: np.ndarray) -> np.ndarray:
        """Returns each house's reward."""
        heat = self.power * settings / (SETTINGS - 1)
        bill = self.price * heat / (2.5 + 0.08 * self.outdoors)
        self.indoors += heat + self.leak * (self.outdoors - self.indoors) + self.random.normal(0.0, 0.03, HOUSES)
        self.clock += 2.0 * np.pi / TICKS_A_DAY
        self.outdoors = 4.0 - 5.0 * np.cos(self.clock)
        self.price = 1.0 + 0.5 * np.sin(2.0 * self.clock)
        reward: np.ndarray = -bill - 0.2 * np.abs(self.indoors - self.wanted)
        return reward


def make_network() -> nn.Module:
    return nn.Sequential(nn.Linear(SENSES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, SETTINGS)).to(DEVICE)


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    random = np.random.default_rng(0)
    street = Street(random)
    online, target = make_network(), make_network().requires_grad_(False)
    target.load_state_dict(online.state_dict())
    optimiser = torch.optim.Adam(online.parameters(), lr=3e-3)
    memory = torch.zeros(KEPT_TICKS, HOUSES, 2 * SENSES + 2, device=DEVICE)

    def best_settings(senses: torch.Tensor) -> torch.Tensor:
        return online(senses).argmax(dim=1)

    def bellman_error(batch: torch.Tensor) -> torch.Tensor:
        before, after, setting, reward = batch.split([SENSES, SENSES, 1, 1], dim=1)
        goal = reward + DISCOUNT * target(after).amax(dim=1, keepdim=True)
        value = online(before).gather(1, setting.long())
        return functional.smooth_l1_loss(value, goal)

    mode = "default" if EAGER else "reduce-overhead"
    choose = torch.compile(best_settings, mode=mode, fullgraph=True)
    judge = torch.compile(bellman_error, mode=mode, fullgraph=True)

    def act(tick: int) -> float:
        before = street.sense()
        with torch.no_grad():
            greedy = choose(torch.from_numpy(before).to(DEVICE)).cpu().numpy()
        settings = np.where(random.random(HOUSES) < EXPLORATION, random.integers(SETTINGS, size=HOUSES), greedy)
        reward = street.advance(settings)
        experience = np.column_stack([before, street.sense(), settings, reward]).astype(np.float32)
        memory[tick % KEPT_TICKS].copy_(torch.from_numpy(experience))
        return float(reward.mean())

    def learn(tick: int) -> None:
        rows = torch.randint(min(tick + 1, KEPT_TICKS) * HOUSES, (BATCH,), device=DEVICE)
        loss = judge(memory.flatten(0, 1)[rows])
        loss.backward()
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        with torch.no_grad():
            for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
                slow.lerp_(fast, TARGET_RATE)

    def live_through(ticks: range) -> list[float]:
        rewards = []
        for tick in ticks:
            torch.compiler.cudagraph_mark_step_begin()
            rewards.append(act(tick))
            learn(tick)
        torch.cuda.synchronize()
        return rewards

    live_through(range(WARM_UP))
    start = time.perf_counter_ns()
    rewards = live_through(range(WARM_UP, WARM_UP + STEPS))
    elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(rewards[-TICKS_A_DAY:]):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
