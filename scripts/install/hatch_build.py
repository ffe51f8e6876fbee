"""The wheel's build hook. It has the Makefile build the programs, and adds them to the package as launchtax/native/."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativePrograms(BuildHookInterface):  # type: ignore[misc]
    def run(self, *command: str) -> None:
        """A traceback would push the command's own message out of sight."""
        status = subprocess.run(command, cwd=self.root, env=self.environment, check=False).returncode
        if status:
            sys.exit(status)

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit("launchtax runs on Linux alone")
        if version == "editable":
            sys.exit("launchtax has no editable install; run `make`, and put build/python on PYTHONPATH")
        self.environment = dict(os.environ)
        if "PORTABLE_TOOLCHAIN" not in os.environ:
            self.run("scripts/setup", "pip")
            tools = Path(self.root, ".toolchain").resolve() / "bin"
            self.environment["PATH"] = os.pathsep.join([*os.get_exec_path(), str(tools)])
            if (tools / "nvcc").exists():
                self.environment.setdefault("NVCC", str(tools / "nvcc"))

        build = os.environ.get("BUILD", "build")
        self.stage = tempfile.mkdtemp()
        self.run("make", f"-j{len(os.sched_getaffinity(0))}", "packaged", f"BUILD={build}")
        self.run("scripts/install/place", "wheel", build, self.stage)
        build_data["force_include"][self.stage] = "launchtax/native"
        build_data.update(pure_python=False, tag=f"py3-none-linux_{platform.machine()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.stage)
