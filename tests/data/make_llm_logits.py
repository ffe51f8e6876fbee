"""Writes llm-logits.json: Transformers' fp32 logits for a small model of each family, with the workload's numbers.

    python3 tests/data/make_llm_logits.py > tests/data/llm-logits.json

The embeddings are as small as a real model's, so that a wrong epsilon shows. The context is long, so that Llama 3.2's
scaling of RoPE does.
"""

import json

import numpy as np
import torch
import transformers

LAYERS, WIDTH, MLP_WIDTH, HEADS, KV_HEADS, VOCABULARY, CONTEXT = 2, 192, 256, 6, 2, 64, 1500
EMBEDDING_DEVIATION, TOKENS = 0.02, [1, 40, 7]
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 8192,
}
FAMILIES = [  # in the order of LlmPreset
    (transformers.LlamaConfig, 64, 1e-5, {"rope_type": "default", "rope_theta": 1e5}),
    (transformers.Qwen3Config, 128, 1e-6, {"rope_type": "default", "rope_theta": 1e6}),
    (transformers.LlamaConfig, 64, 1e-5, LLAMA3_ROPE),
]
KINDS = ["embed_tokens", "norm", "input_layernorm", "q_proj", "k_proj", "v_proj", "q_norm", "k_norm", "keys", "values"]
KINDS += ["o_proj", "post_attention_layernorm", "gate_proj", "up_proj", "down_proj"]  # in the order of LlmTensorKind
OUTPUT_DEVIATIONS = {"q_proj": 2**0.5, "k_proj": 2**0.5, "o_proj": 0.25, "down_proj": 0.25}
DEVIATIONS = {"embed_tokens": float(np.float32(EMBEDDING_DEVIATION)), "keys": 2**0.5, "values": 1}


def hashed(seed, index):
    word = np.asarray(seed, np.uint32) + np.asarray(index, np.uint32) * np.uint32(0x9E3779B9)
    word = (word ^ word >> 16) * np.uint32(0x85EBCA6B)
    word = (word ^ word >> 13) * np.uint32(0xC2B2AE35)
    return word ^ word >> 16


def generated(kind, layer, shape):
    rows, columns = int(np.prod(shape[:-1])), shape[-1]
    words = hashed(hashed(hashed([1 + KINDS.index(kind)], [layer]), np.arange(rows))[:, None], np.arange(columns))
    if kind.endswith("norm"):
        lowest, step = 32768, (2**0.5 if kind in ("q_norm", "k_norm") else 1) / 65536
    else:
        lowest, step = -32768, DEVIATIONS.get(kind, OUTPUT_DEVIATIONS.get(kind, 1) / columns**0.5) * 3**0.5 / 32768
    values = ((words >> 16).astype(np.float32) + np.float32(lowest)) * np.float32(step)
    if kind == "norm":
        values = np.where(words & 1, -values, values)
    return torch.from_numpy(values).bfloat16().float().view(shape)


def logits_of(family, head_size, epsilon, rope):
    config = family(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=MLP_WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        num_key_value_heads=KV_HEADS,
        head_dim=head_size,
        rms_norm_eps=epsilon,
        rope_parameters=rope,
        max_position_embeddings=131072,
        tie_word_embeddings=True,
    )
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").float().eval()
    for name, parameter in model.named_parameters():
        parts = name.split(".")
        parameter.copy_(generated(parts[-2], int(parts[2]) if parts[1] == "layers" else 0, parameter.shape))
    cache = transformers.DynamicCache()
    for layer in range(LAYERS):
        cache.update(*(generated(kind, layer, (1, KV_HEADS, CONTEXT, head_size)) for kind in ("keys", "values")), layer)
    steps = [model(torch.tensor([[token]]), past_key_values=cache).logits for token in TOKENS]
    return [float(f"{logit:.7g}") for logit in torch.cat(steps).flatten()]


with torch.no_grad():
    made_by = f"Transformers {transformers.__version__}, PyTorch {torch.__version__}"
    print(json.dumps({"made_by": made_by, "logits": [logits_of(*family) for family in FAMILIES]}))
