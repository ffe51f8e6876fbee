import tempfile

import torch
from models import llama
from stopwatch import report, tick
from transformers import Trainer, TrainingArguments


def collate(texts: list[torch.Tensor]) -> dict[str, torch.Tensor]:
    tick()
    return {"input_ids": torch.stack(texts), "labels": torch.stack(texts)}


model = llama()
model.config.use_cache = False
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder,
        num_train_epochs=1,
        save_strategy="no",
        disable_tqdm=True,
        remove_unused_columns=False,
    )
    Trainer(model, arguments, collate, list(torch.randint(500, (800, 32)))).train()
report(model.lm_head.weight)
