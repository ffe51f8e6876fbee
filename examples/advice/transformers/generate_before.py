import torch
from models import llama
from stopwatch import report, tick

model = llama().eval()
prompt = torch.arange(8, device="cuda")[None]


def count(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    tick()
    return scores


text = model.generate(prompt, max_new_tokens=150, logits_processor=[count])
report(text)
