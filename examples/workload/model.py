import launchtax


@launchtax.workload(variants=["eager", "compiled"], parameters={"batch": [1, 64]})
def mlp(variant: str, batch: int) -> object:
    import torch

    layers = [layer for _ in range(8) for layer in (torch.nn.Linear(256, 256), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda().requires_grad_(False)
    forward = torch.compile(model) if variant == "compiled" else model
    x = torch.randn(batch, 256, device="cuda")
    return lambda: forward(x)
