"""`python -m launchtax`, and the `launchtax` that pip installs. Both become the command, which is a native program."""

import importlib.util
import os
import signal
import sys
from typing import NoReturn

_FRAMEWORKS = ("torch", "jax", "cupy", "triton", "numba", "warp", "cuda")


def _command() -> str:
    """A wheel has it within the package. A build or an installation has the package beside it, in python/."""
    package = os.path.dirname(os.path.abspath(__file__))
    for folder in os.path.join(package, "native"), os.path.dirname(os.path.dirname(package)):
        if os.path.isfile(path := os.path.join(folder, "launchtax")):
            return path
    sys.exit("launchtax: this copy of the package has no command; install the wheel, or run `make` and build/launchtax")


def _undo_uv_tool_run() -> None:
    """That puts our own environment first on PATH, where its Python would hide the one that has the user's packages."""
    first, _, rest = os.environ.get("PATH", "").partition(os.pathsep)
    is_ours = os.path.realpath(first) == os.path.realpath(os.path.dirname(sys.executable))
    is_active = os.path.realpath(os.environ.get("VIRTUAL_ENV", "/")) == os.path.realpath(sys.prefix)
    if "UV" in os.environ and is_ours and rest and not is_active:
        os.environ["PATH"] = rest


def main(python_was_chosen: bool = False) -> NoReturn:
    """Workloads run in this Python, unless it has no framework, as when a tool gave launchtax a place of its own."""
    command = _command()
    if python_was_chosen or any(importlib.util.find_spec(name) for name in _FRAMEWORKS):
        os.environ["LAUNCHTAX_PYTHON"] = sys.executable
    else:
        _undo_uv_tool_run()
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and a profiled program would inherit that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command, ["launchtax", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"launchtax: cannot start {command}: {error.strerror}")


if __name__ == "__main__":
    main(python_was_chosen=True)
