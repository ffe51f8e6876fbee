"""What the command runs: `python3 _start.py FILE.py COMMAND...`.

It loads the package that it lies in, whatever else is installed, and leaves the path as `python3 FILE.py` would have it.
"""

import importlib
import importlib.util
import os
import sys


def start() -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("launchtax: this needs Python 3.10 or later; name one with --python")
    package = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != package]
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # `make uninstall` would leave it behind
    spec = importlib.util.spec_from_file_location("launchtax", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    sys.modules["launchtax"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["launchtax"])
    worker = importlib.import_module("launchtax.worker")
    sys.dont_write_bytecode = writes_none
    folder = os.path.dirname(os.path.realpath(sys.argv[1]))
    if folder != package:
        sys.path.insert(0, folder)
    return int(worker.main(sys.argv[1], sys.argv[2:]))


if __name__ == "__main__":
    sys.exit(start())
