import torch
from stopwatch import report, steps

torch.manual_seed(0)
layer = torch.nn.Conv2d(32, 32, 3).cuda().requires_grad_(False)
image = torch.rand(1, 32, 64, 256, device="cuda")
total = torch.zeros(32, device="cuda")
for i in steps(190):
    width = 64 + i
    total += layer(image[..., :width].contiguous()).mean((0, 2, 3))
    torch.cuda.synchronize()
report(total)
