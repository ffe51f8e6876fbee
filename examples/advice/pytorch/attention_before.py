import torch
from stopwatch import report, steps
from torch.nn.functional import scaled_dot_product_attention

torch.manual_seed(0)
cache = torch.rand(1, 8, 200, 64, device="cuda", dtype=torch.float16)
total = torch.zeros(64, device="cuda")
for i in steps(40):
    seen = cache[:, :, : 100 + i].contiguous()
    total += scaled_dot_product_attention(seen, seen, seen).float().mean((0, 1, 2))
    torch.cuda.synchronize()
report(total)
