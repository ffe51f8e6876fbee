"""Drafts replies to batches of help-desk tickets with a small Granite decoder, replayed as a graph for each token."""

import random
import sys
import time

import torch
from transformers import GraniteConfig, GraniteForCausalLM, StaticCache

EAGER = sys.argv[1:] == ["eager"]
BATCH, LENGTH, VOCABULARY, REPETITION_PENALTY = 4, 144, 16384, 1.5
ROUNDS = 3 if EAGER else 8
STEPS = ROUNDS * LENGTH
DEVICE = "cuda"


class Drafter:
    def __init__(self) -> None:
        config = GraniteConfig(
            vocab_size=VOCABULARY,
            hidden_size=768,
            intermediate_size=2048,
            num_hidden_layers=4,
            num_attention_heads=12,
            num_key_value_heads=4,
            max_position_embeddings=LENGTH,
            embedding_multiplier=12.0,
            residual_multiplier=0.22,
            attention_multiplier=0.125,
        )
        with torch.device(DEVICE):
            self.model = GraniteForCausalLM(config).to(torch.bfloat16).eval()
        self.cache = StaticCache(config=self.model.config, max_cache_len=LENGTH)
        self.tokens = torch.zeros(BATCH, 1, dtype=torch.long, device=DEVICE)
        self.choices = torch.zeros(BATCH, dtype=torch.long, device=DEVICE)
        self.position = torch.zeros(1, 1, dtype=torch.long, device=DEVICE)
        self.slots = torch.arange(LENGTH, device=DEVICE)
        self.penalties = torch.zeros(BATCH, VOCABULARY, device=DEVICE)
        self.graph: torch.cuda.CUDAGraph | None = None

    def decode(self) -> None:
        visible = (self.slots <= self.position).view(1, 1, 1, LENGTH).expand(BATCH, -1, -1, -1)
        logits = self.model(
            input_ids=self.tokens,
            attention_mask=visible,
            position_ids=self.position,
            past_key_values=self.cache,
            use_cache=True,
        ).logits
        self.penalties.scatter_(1, self.tokens, REPETITION_PENALTY)
        self.choices.copy_((logits[:, -1].float() - self.penalties).argmax(1))
        self.position += 1

    def warm_up(self) -> None:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                self.decode()
        torch.cuda.current_stream().wait_stream(side)

    def capture(self) -> None:
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.decode()

    def draft(self, tickets: list[list[int]], length: int) -> list[list[int]]:
        self.cache.reset()
        self.position.zero_()
        self.penalties.zero_()
        texts = [list(ticket) for ticket in tickets]
        # Tickets differ in length, so some rows are still reading while others already write.
        for index in range(length):
            self.tokens.copy_(torch.tensor([[text[index]] for text in texts]))
            if self.graph is None:
                self.decode()
            else:
                self.graph.replay()
            for text, choice in zip(texts, self.choices.tolist()):
                if len(text) == index + 1:
                    text.append(choice)
        return [text[len(ticket) :] for text, ticket in zip(texts, tickets)]


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    random.seed(0)
    queue = [[random.choices(range(VOCABULARY), k=random.randint(8, 32)) for _ in range(BATCH)] for _ in range(ROUNDS)]
    drafter = Drafter()
    drafter.warm_up()
    if not EAGER:
        drafter.capture()
    drafter.draft(queue[0], 5)

    start = time.perf_counter_ns()
    replies = [reply for tickets in queue for reply in drafter.draft(tickets, LENGTH)]
    elapsed = time.perf_counter_ns() - start
    print(f"result {sum(map(sum, replies)) / sum(map(len, replies)) / VOCABULARY:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
