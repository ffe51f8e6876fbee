import lightning
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from models import mlp
from stopwatch import report, tick


class Regressor(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.model = mlp(depth=1)

    def training_step(self, batch: torch.Tensor, _: int) -> torch.Tensor:
        tick()
        losses: torch.Tensor = (self.model(batch[0]) - batch[1]).square().view(8, -1).mean(1)
        self.log_dict({f"loss {task}": loss for task, loss in enumerate(losses.detach())})
        return losses.mean()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 0.01, fused=True)


regressor = Regressor()
batches = torch.randn(400, 2, 32, 64, device="cuda").unbind()
trainer = lightning.Trainer(
    max_epochs=1,
    devices=1,
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    plugins=[LightningEnvironment()],
)
trainer.fit(regressor, iter(batches))
report(regressor.model[-2].weight)
