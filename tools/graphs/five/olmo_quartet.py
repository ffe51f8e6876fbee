"""Composes four voices at once with a tiny random OLMo 2, through generate() and a static cache. A logits processor
keeps each voice within its range, its key and a singable leap."""

import sys
import time

import torch
from transformers import CompileConfig, LogitsProcessor, LogitsProcessorList, Olmo2Config, Olmo2ForCausalLM, StaticCache

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
NOTES, CACHE_TOKENS = 480, 512
PITCHES, LENGTHS, WIDEST_LEAP = 128, 8, 7  # a token is a pitch and a length
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
RANGES = ((60, 81), (53, 74), (48, 69), (40, 62))
OPENINGS = (
    (72, 74, 76, 77, 76, 74, 74, 72),
    (67, 67, 67, 69, 67, 65, 67, 64),
    (64, 62, 60, 60, 60, 57, 59, 55),
    (48, 47, 48, 41, 48, 50, 43, 48),
)


class VoiceLeading(LogitsProcessor):
    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        forbidden = torch.ones(len(RANGES), PITCHES, dtype=torch.bool)
        for voice, token in enumerate(input_ids[:, -1].tolist()):
            last, (lowest, highest) = token // LENGTHS, RANGES[voice]
            reach = range(max(lowest, last - WIDEST_LEAP), min(highest, last + WIDEST_LEAP) + 1)
            forbidden[voice, [pitch for pitch in reach if pitch % 12 in MAJOR_SCALE]] = False
        by_pitch = scores.view(len(RANGES), PITCHES, LENGTHS)
        return by_pitch.masked_fill(forbidden.to(scores.device)[:, :, None], -torch.inf).flatten(1)


def main() -> None:
    torch.manual_seed(0)
    config = Olmo2Config(
        vocab_size=PITCHES * LENGTHS,
        hidden_size=192,
        intermediate_size=512,
        num_hidden_layers=2,
        num_attention_heads=3,
        num_key_value_heads=3,
        pad_token_id=0,
        bos_token_id=None,
        eos_token_id=None,
    )
    model = Olmo2ForCausalLM(config).to(DEVICE).eval()
    cache = StaticCache(config=model.config, max_cache_len=CACHE_TOKENS)
    compile_config = CompileConfig(mode="default" if EAGER else "reduce-overhead")
    opening = torch.tensor(OPENINGS, device=DEVICE) * LENGTHS + 3

    def compose(notes: int) -> torch.Tensor:
        score = model.generate(
            opening,
            attention_mask=torch.ones_like(opening),
            max_new_tokens=notes,
            do_sample=True,
            temperature=0.9,
            top_k=24,
            logits_processor=LogitsProcessorList([VoiceLeading()]),
            past_key_values=cache,
            compile_config=compile_config,
        )
        cache.reset()
        return score[:, opening.shape[1] :].cpu()

    for _ in range(2):
        compose(8)

    start = time.perf_counter_ns()
    piece = compose(NOTES)
    elapsed = time.perf_counter_ns() - start
    leaps = (piece // LENGTHS).diff(dim=1).abs()
    print(f"result {leaps.float().mean():.6f}")
    print(f"step_ns {elapsed // piece.shape[1]}")


if __name__ == "__main__":
    main()
