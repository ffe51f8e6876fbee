import torch
from models import llama
from stopwatch import report, steps
from transformers import StaticCache

model = llama().eval().requires_grad_(False)
cache = StaticCache(config=model.config, max_cache_len=160)
text = [model(torch.arange(8, device="cuda")[None], past_key_values=cache).logits[:, -1:].argmax(-1)]
model.compile(mode="reduce-overhead")
for _ in steps(150):
    text.append(model(text[-1], past_key_values=cache).logits.argmax(-1))
report(torch.cat(text))
