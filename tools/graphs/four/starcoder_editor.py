"""Streams a code suggestion from a tiny random StarCoder2 in bfloat16, through generate() and a static cache."""

import sys
import time

import torch
from transformers import CompileConfig, Starcoder2Config, Starcoder2ForCausalLM, StaticCache
from transformers.generation.streamers import BaseStreamer

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
NEW_TOKENS = 200 if EAGER else 560
VOCABULARY, CONTEXT_TOKENS, CACHE_TOKENS = 3072, 64, 640
SPECIAL_TOKENS = [0, 1, 2, 3]  # padding, and the marks for filling in the middle


class Editor(BaseStreamer):
    """Shows each token as it comes. The first call brings the context, which is on the screen already."""

    def __init__(self) -> None:
        self.suggestion: list[int] = []
        self.has_context = False

    def put(self, value: torch.Tensor) -> None:
        if self.has_context:
            self.suggestion += value.tolist()
        self.has_context = True

    def end(self) -> None:
        self.has_context = False


def load_model() -> Starcoder2ForCausalLM:
    config = Starcoder2Config(
        vocab_size=VOCABULARY,
        hidden_size=256,
        intermediate_size=1024,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        pad_token_id=0,
        bos_token_id=None,
        eos_token_id=None,
    )
    return Starcoder2ForCausalLM(config).to(DEVICE, torch.bfloat16).eval()


def main() -> None:
    torch.manual_seed(0)
    model = load_model()
    cache = StaticCache(config=model.config, max_cache_len=CACHE_TOKENS)
    compile_config = CompileConfig(mode="default" if EAGER else "reduce-overhead")
    context = torch.randint(len(SPECIAL_TOKENS), VOCABULARY, (1, CONTEXT_TOKENS), device=DEVICE)

    def suggest(length: int) -> list[int]:
        editor = Editor()
        model.generate(
            context,
            attention_mask=torch.ones_like(context),
            max_new_tokens=length,
            do_sample=True,
            temperature=0.4,
            top_k=0,
            min_p=0.05,
            suppress_tokens=SPECIAL_TOKENS,
            streamer=editor,
            past_key_values=cache,
            compile_config=compile_config,
        )
        cache.reset()
        return editor.suggestion

    for _ in range(2):
        suggest(8)

    start = time.perf_counter_ns()
    suggestion = suggest(NEW_TOKENS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {len(set(suggestion)) / len(suggestion):.6f}")
    print(f"step_ns {elapsed // len(suggestion)}")


if __name__ == "__main__":
    main()
