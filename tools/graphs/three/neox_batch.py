"""Continues a left-padded batch of prompts with a tiny random GPT-NeoX, by nucleus sampling with a static cache."""

import sys
import time

import torch
from transformers import CompileConfig, GPTNeoXConfig, GPTNeoXForCausalLM, StaticCache

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
ROUNDS, NEW_TOKENS = (1, 200) if EAGER else (5, 400)
VOCABULARY, PAD = 2048, 0
PROMPT_LENGTHS = (32, 9, 20, 27, 14, 5)


def padded_prompts() -> torch.Tensor:
    longest = max(PROMPT_LENGTHS)
    prompts = torch.full((len(PROMPT_LENGTHS), longest), PAD)
    for row, length in enumerate(PROMPT_LENGTHS):
        prompts[row, longest - length :] = torch.randint(PAD + 1, VOCABULARY, (length,))
    return prompts.to(DEVICE)


class Writer:
    def __init__(self) -> None:
        config = GPTNeoXConfig(
            vocab_size=VOCABULARY,
            hidden_size=256,
            intermediate_size=1024,
            num_hidden_layers=2,
            num_attention_heads=4,
            pad_token_id=PAD,
            eos_token_id=None,
        )
        self.model = GPTNeoXForCausalLM(config).to(DEVICE).eval()
        self.cache = StaticCache(config=config, max_cache_len=448)
        self.compile_config = CompileConfig(mode="default" if EAGER else "reduce-overhead")

    def continue_all(self, prompts: torch.Tensor, length: int) -> list[list[int]]:
        texts = self.model.generate(
            prompts,
            attention_mask=(prompts != PAD).long(),
            max_new_tokens=length,
            do_sample=True,
            top_k=0,
            top_p=0.9,
            past_key_values=self.cache,
            compile_config=self.compile_config,
        )
        self.cache.reset()
        continuations: list[list[int]] = texts[:, prompts.shape[1] :].tolist()
        return continuations


def main() -> None:
    torch.manual_seed(0)
    writer = Writer()
    batches = [padded_prompts() for _ in range(ROUNDS)]
    for _ in range(2):
        writer.continue_all(batches[0], 8)

    start = time.perf_counter_ns()
    texts = [text for prompts in batches for text in writer.continue_all(prompts, NEW_TOKENS)]
    elapsed = time.perf_counter_ns() - start
    variety = sum(len(set(text)) / len(text) for text in texts) / len(texts)
    print(f"result {variety:.6f}")
    print(f"step_ns {elapsed // (ROUNDS * NEW_TOKENS)}")


if __name__ == "__main__":
    main()
