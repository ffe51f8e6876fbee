"""Steps that pass a graph a rising number, from the file of PyTorch's that the argument names."""
# ruff: noqa: S102

import sys

from scripted import act

STEPS = b"4( 300( 12( at::native::elementwise_kernel=1000 ) with:p0:0,i0:16 _Z1kPfi graph:4 wait ) saves:2 )"

exec(
    compile("act(b'stacks older:3600 ' + STEPS)", "/site-packages/torch/" + sys.argv[1], "exec"),
    {"act": act, "STEPS": STEPS},
)
