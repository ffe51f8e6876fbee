"""Samples candidate headlines for an article from a small Phi decoder, a token for each replay of a CUDA graph."""

import sys
import time

import torch
from transformers import AutoModelForCausalLM, PhiConfig, StaticCache

EAGER = sys.argv[1:] == ["eager"]
STEPS = 320 if EAGER else 960
CANDIDATES, ARTICLE, HEADLINE, VOCABULARY, TEMPERATURE, WARM_UP = 8, 224, 32, 16384, 0.8, 5


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    config = PhiConfig(
        vocab_size=VOCABULARY,
        hidden_size=768,
        intermediate_size=3072,
        num_hidden_layers=6,
        num_attention_heads=12,
        num_key_value_heads=12,
    )
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16, attn_implementation="sdpa").eval()
    article = torch.randint(VOCABULARY, (1, ARTICLE)).repeat(CANDIDATES, 1).to("cuda")
    cache = StaticCache(config=config, max_cache_len=ARTICLE + HEADLINE)
    model(input_ids=article[:, :-1], past_key_values=cache, use_cache=True, logits_to_keep=1)
    tokens = article[:, -1:].clone()
    likelihood = torch.zeros(CANDIDATES, 1, device="cuda")

    def rewind() -> None:
        # The article stays in the cache, and whatever follows it is masked until it is overwritten.
        for layer in cache.layers:
            layer.cumulative_length.fill_(ARTICLE - 1)
        tokens.copy_(article[:, -1:])
        likelihood.zero_()

    def decode() -> None:
        logits = model(input_ids=tokens, past_key_values=cache, use_cache=True).logits[:, -1]
        log_odds = torch.log_softmax(logits.float() / TEMPERATURE, dim=1)
        gumbel = -torch.empty_like(log_odds).exponential_().log()
        tokens.copy_((log_odds + gumbel).argmax(dim=1, keepdim=True))
        likelihood.add_(log_odds.gather(1, tokens))

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            decode()
    torch.cuda.current_stream().wait_stream(side)

    advance = decode
    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            decode()
        advance = graph.replay

    def brainstorm(length: int) -> list[tuple[float, list[int]]]:
        rewind()
        drafts: list[list[int]] = [[] for _ in range(CANDIDATES)]
        for _ in range(length):
            advance()
            for draft, (token,) in zip(drafts, tokens.tolist(), strict=True):
                draft.append(token)
        return list(zip((likelihood.flatten() / length).tolist(), drafts, strict=True))

    brainstorm(WARM_UP)
    start = time.perf_counter_ns()
    headlines = [headline for _ in range(STEPS // HEADLINE) for headline in brainstorm(HEADLINE)]
    elapsed = time.perf_counter_ns() - start
    print(f"result {max(headlines)[0]:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
