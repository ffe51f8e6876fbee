"""Trains an actor-critic on a stored rollout by PPO, with its forward and backward passes as graphed callables."""

import math
import sys
import time

import torch
from torch import nn

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 1500
MINIBATCHES, BATCH, OBSERVATIONS, ACTIONS, WIDTH = 16, 256, 24, 8, 128
CLIP = 0.2
HALF_LOG_TAU = 0.5 * math.log(math.tau)


class Tower(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(OBSERVATIONS, WIDTH)
        self.second = nn.Linear(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, outputs)

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        hidden = torch.tanh(self.first(observation))
        hidden = torch.tanh(self.second(hidden))
        return self.head(hidden)


class PolicyLoss(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor = Tower(ACTIONS)
        self.critic = Tower(1)
        self.log_spread = nn.Parameter(torch.zeros(ACTIONS))

    def log_probability(self, observation: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        mean = self.actor(observation)
        standardised = (action - mean) / self.log_spread.exp()
        return (-0.5 * standardised.square() - self.log_spread - HALF_LOG_TAU).sum(dim=-1)

    def forward(
        self,
        observation: torch.Tensor,
        action: torch.Tensor,
        old_log_probability: torch.Tensor,
        old_value: torch.Tensor,
        reward: torch.Tensor,
    ) -> torch.Tensor:
        advantage = reward - old_value
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = torch.exp(self.log_probability(observation, action) - old_log_probability)
        clipped_ratio = ratio.clamp(1.0 - CLIP, 1.0 + CLIP)
        actor_loss = -torch.minimum(ratio * advantage, clipped_ratio * advantage).mean()
        value = self.critic(observation).squeeze(1)
        clipped_value = old_value + (value - old_value).clamp(-CLIP, CLIP)
        critic_loss = torch.maximum((value - reward).square(), (clipped_value - reward).square()).mean()
        entropy = (self.log_spread + 0.5 + HALF_LOG_TAU).sum()
        return actor_loss + 0.5 * critic_loss - 0.01 * entropy


@torch.no_grad()
def collect_rollout(policy: PolicyLoss) -> list[tuple[torch.Tensor, ...]]:
    # A one-step task: the best action copies the first observations.
    observation = torch.randn(MINIBATCHES, BATCH, OBSERVATIONS, device=DEVICE)
    action = policy.actor(observation) + torch.randn(MINIBATCHES, BATCH, ACTIONS, device=DEVICE)
    reward = 2.0 - (action - observation[..., :ACTIONS]).square().mean(dim=-1)
    log_probability = policy.log_probability(observation, action)
    value = policy.critic(observation).squeeze(-1)
    return list(zip(observation, action, log_probability, value, reward, strict=True))


def main() -> None:
    torch.manual_seed(0)
    policy = PolicyLoss().to(DEVICE)
    minibatches = collect_rollout(policy)
    optimiser = torch.optim.Adam(policy.parameters(), lr=3e-4, fused=True)
    if not EAGER:
        policy = torch.cuda.make_graphed_callables(policy, tuple(column.clone() for column in minibatches[0]))

    def train(updates: int) -> float:
        total_loss = torch.zeros((), device=DEVICE)
        for index in range(updates):
            optimiser.zero_grad(set_to_none=True)
            loss = policy(*minibatches[index % MINIBATCHES])
            loss.backward()
            optimiser.step()
            total_loss += loss.detach()
        return float(total_loss) / updates  # waits for the device

    train(5)
    start = time.perf_counter_ns()
    mean_loss = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {mean_loss:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
