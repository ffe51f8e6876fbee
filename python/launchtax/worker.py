"""The worker: answers the command's `list` and `measure` for one file, in the events of docs/contributing.md."""

import argparse
import ast
import json
import os
import platform
import re
import sys
import types
from pathlib import Path

from . import __version__, catalog
from .declaration import registry
from .problems import Mistake, explain
from .session import Options, Session

_USAGE_STATUS, _QUICK_SUITE = 2, 0
_FRAMEWORKS = (
    *("torch", "triton", "cupy", "jax", "jaxlib", "numba", "numba_cuda"),
    *("cuda.bindings", "cuda.core", "warp", "tilelang", "cutlass"),
)


class Channel:
    """Keeps standard output for events, and sends whatever else is printed there to standard error."""

    def __init__(self) -> None:
        self._file = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
        os.dup2(2, 1)

    def send(self, event: catalog.Event) -> None:
        if "reason" in event:  # the command takes no JSON with this character
            event["reason"] = str(event["reason"]).replace("\0", "")
        print(json.dumps(event, ensure_ascii=False), file=self._file, flush=True)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("launchtax's Python worker")
    commands = parser.add_subparsers(dest="command", required=True)
    listing, measuring = commands.add_parser("list"), commands.add_parser("measure")
    listing.add_argument("--suite", type=int, default=1)
    listing.add_argument("--set", default="")
    listing.add_argument("--beside-built-in", action="store_true")
    for name, default in {"gpu": 0, "case-ms": 10, "patience": 0, "repetition": 0, "core": -1}.items():
        measuring.add_argument(f"--{name}", type=int, default=default)
    for name in ("observer", "cache", "ranges"):
        measuring.add_argument(f"--{name}")
    for command in (listing, measuring):
        command.add_argument("keys", nargs="*")
    return parser.parse_args(arguments)


def _choose_gpu(ordinal: int) -> None:
    """Every framework then takes it for its first."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[ordinal] if visible else str(ordinal)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would leave the others no memory


def _load(path: str) -> ast.Module:
    """Runs the file as a module, so that what it keeps for `__main__` is left out."""
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise Mistake(f"cannot read {path}: {error.strerror}") from None
    module = sys.modules["launchtax_workloads"] = types.ModuleType("launchtax_workloads")
    module.__file__, sys.argv = os.path.abspath(path), [path]
    try:
        tree = ast.parse(source, module.__file__)
        exec(compile(tree, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        remedy = f"; {sys.executable} ran it, and --python names another" if isinstance(error, ImportError) else ""
        raise Mistake(f"cannot load {path}: {explain(error)}{remedy}") from None
    if not registry:
        raise Mistake(f"{path} has no workload; decorate a function with @launchtax.workload()")
    return tree


def _versions(tree: ast.Module) -> dict[str, str]:
    """Of the frameworks that are loaded, and of the packages that the file itself imports."""
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    packages = {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, "launchtax"}
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in (*_FRAMEWORKS, *sorted(packages))}
    facts = {re.sub(r"\W", "_", f"python_{name}"): text for name, text in versions.items() if isinstance(text, str)}
    return {"python": platform.python_version(), **facts}


def _serve(path: str, request: argparse.Namespace, channel: Channel) -> None:
    if request.command == "measure":
        _choose_gpu(request.gpu)
    tree = _load(path)
    cases = [catalog.parse_key(registry, key) for key in request.keys]
    if request.command == "list":
        for event in catalog.describe(
            registry, request.suite == _QUICK_SUITE, request.set, cases, request.beside_built_in
        ):
            channel.send(event)
        return
    options = Options(
        request.case_ms, request.patience, request.repetition, request.core, request.cache, request.ranges
    )
    Session(options, channel.send, lambda: channel.send({"event": "facts", "facts": _versions(tree)})).measure(cases)


def main(path: str, arguments: list[str]) -> int:
    channel = Channel()
    channel.send({"event": "worker", "release": __version__})
    try:
        _serve(path, _parse(arguments), channel)
    except Mistake as mistake:
        channel.send({"event": "error", "status": _USAGE_STATUS, "reason": str(mistake)})
        return _USAGE_STATUS
    return 0
