"""The small models that the PyTorch programs in the folders beside it share. Their weights are random, and seeded."""

from typing import Any

import torch
from torch import nn


def mlp(depth: int = 8) -> Any:
    torch.manual_seed(0)
    return nn.Sequential(
        *(layer for _ in range(depth) for layer in (nn.LayerNorm(64), nn.Linear(64, 64), nn.Tanh()))
    ).cuda()


def llama() -> Any:
    from transformers import LlamaConfig, LlamaForCausalLM  # which takes seconds

    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=500,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        eos_token_id=None,
    )
    return LlamaForCausalLM(config).cuda()
