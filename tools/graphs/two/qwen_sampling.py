"""Samples replies from a tiny random Qwen3 with temperature and top-k, through generate() and a static cache."""

import sys
import time

import torch
from transformers import CompileConfig, Qwen3Config, Qwen3ForCausalLM, StaticCache

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
REPLIES, REPLY_TOKENS = (1, 200) if EAGER else (3, 350)
VOCABULARY, PROMPT_TOKENS = 4096, 24


def main() -> None:
    torch.manual_seed(0)
    config = Qwen3Config(
        vocab_size=VOCABULARY,
        hidden_size=256,
        intermediate_size=512,
        num_hidden_layers=2,
        num_attention_heads=8,
        num_key_value_heads=2,
        head_dim=32,
        tie_word_embeddings=True,
        pad_token_id=0,
        eos_token_id=None,
    )
    model = Qwen3ForCausalLM(config).to(DEVICE).eval()
    compile_config = CompileConfig(mode="default" if EAGER else "reduce-overhead")
    cache = StaticCache(config=config, max_cache_len=384)
    prompt = torch.randint(1, VOCABULARY, (1, PROMPT_TOKENS), device=DEVICE)

    def reply(length: int) -> torch.Tensor:
        conversation = model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=length,
            do_sample=True,
            temperature=0.8,
            top_k=40,
            past_key_values=cache,
            compile_config=compile_config,
        )
        cache.reset()  # the next reply reuses its memory
        return conversation[0, PROMPT_TOKENS:]

    reply(8)  # compiles
    reply(8)

    torch.cuda.synchronize()
    start = time.perf_counter_ns()
    replies = [reply(REPLY_TOKENS) for _ in range(REPLIES)]
    torch.cuda.synchronize()
    elapsed = time.perf_counter_ns() - start
    tokens = torch.cat(replies)
    print(f"result {tokens.float().mean().item():.3f}")
    print(f"step_ns {elapsed // len(tokens)}")


if __name__ == "__main__":
    main()
