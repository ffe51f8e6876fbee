"""Blacks out the names in court filings with a small random BERT tagger in a CUDA graph. Python splits the words into
pieces before each replay, and rewrites the paragraphs after it."""

import random
import sys
import time

import numpy as np
import torch
from transformers import BertConfig, BertForTokenClassification

EAGER = sys.argv[1:] == ["eager"]
STEPS = 700 if EAGER else 1300
BATCH, LENGTH, BATCHES, WARM_UP = 16, 96, 32, 5
PADDING, OPENING, CLOSING, SPECIALS = 0, 1, 2, 3
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
DEVICE = "cuda"


class WordPieces:
    def __init__(self) -> None:
        stems = SYLLABLES + [first + second for first in SYLLABLES for second in SYLLABLES]
        pieces = stems + [f"##{syllable}" for syllable in SYLLABLES]
        self.numbers = {piece: number for number, piece in enumerate(pieces, SPECIALS)}

    def split(self, word: str) -> list[int]:
        numbers, prefix = [], ""
        while word:
            end = len(word)
            while prefix + word[:end] not in self.numbers:
                end -= 1
            numbers.append(self.numbers[prefix + word[:end]])
            word, prefix = word[end:], "##"
        return numbers

    def encode(self, words: list[str]) -> tuple[list[int], list[int]]:
        """The tokens, and where each word starts among them."""
        tokens, starts = [OPENING], []
        for word in words:
            starts.append(len(tokens))
            tokens += self.split(word.lower())
        return [*tokens, CLOSING], starts


class Tagger:
    def __init__(self, vocabulary: int) -> None:
        config = BertConfig(
            vocab_size=vocabulary,
            hidden_size=256,
            intermediate_size=1024,
            num_hidden_layers=4,
            num_attention_heads=4,
            max_position_embeddings=LENGTH,
            num_labels=5,
        )
        self.model = BertForTokenClassification(config).to(DEVICE, torch.float16).eval()
        self.tokens = torch.full((BATCH, LENGTH), OPENING, device=DEVICE)
        self.graph: torch.cuda.CUDAGraph | None = None
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self.classify()
        torch.cuda.current_stream().wait_stream(stream)
        if not EAGER:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.tags = self.classify()

    def classify(self) -> torch.Tensor:
        # Given a mask of two dimensions, the model would read it back to see whether anything is padded.
        mask = (self.tokens != PADDING)[:, None, None, :].expand(-1, -1, LENGTH, -1)
        return self.model(input_ids=self.tokens, attention_mask=mask).logits.argmax(dim=2)

    def __call__(self, tokens: np.ndarray) -> torch.Tensor:
        self.tokens.copy_(torch.from_numpy(tokens))
        if self.graph is None:
            return self.classify()
        self.graph.replay()
        return self.tags


def write_paragraph() -> str:
    # No word has more than two pieces, so the longest paragraph fits.
    words = ("".join(random.choices(SYLLABLES, k=random.randint(1, 3))) for _ in range(random.randint(30, 47)))
    return " ".join(words).capitalize()


def redact(paragraphs: list[str], pieces: WordPieces, tagger: Tagger) -> list[str]:
    texts = [paragraph.split() for paragraph in paragraphs]
    encoded = [pieces.encode(words) for words in texts]
    batch = np.full((BATCH, LENGTH), PADDING, np.int64)
    for row, (tokens, _) in zip(batch, encoded):
        row[: len(tokens)] = tokens
    return [
        " ".join("X" * len(word) if tags[start] == 1 else word for word, start in zip(words, starts))
        for words, (_, starts), tags in zip(texts, encoded, tagger(batch).tolist())
    ]


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    random.seed(0)
    filings = [[write_paragraph() for _ in range(BATCH)] for _ in range(BATCHES)]
    pieces = WordPieces()
    tagger = Tagger(SPECIALS + len(pieces.numbers))
    for filing in filings[:WARM_UP]:
        redact(filing, pieces, tagger)

    hidden = 0
    start = time.perf_counter_ns()
    for step in range(STEPS):
        hidden += sum(paragraph.count("X") for paragraph in redact(filings[step % BATCHES], pieces, tagger))
    elapsed = time.perf_counter_ns() - start
    print(f"result {hidden / (STEPS * BATCH):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
