import torch
from stopwatch import report, steps
from torch.nn.functional import pad

torch.manual_seed(0)
layer = torch.nn.Conv2d(32, 32, 3).cuda().requires_grad_(False)
image = torch.rand(1, 32, 64, 256, device="cuda")
total = torch.zeros(32, device="cuda")
for i in steps(190):
    width = 64 + i
    total += layer(pad(image[..., :width], (0, 256 - width)))[..., : width - 2].mean((0, 2, 3))
    torch.cuda.synchronize()
report(total)
