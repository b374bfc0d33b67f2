"""Puts the core, the command and the jar in the wheel. It builds them unless they are given."""

import os
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PLATFORMS = runpy.run_path(str(Path(__file__).parent / "invaract" / "platforms.py"))

JAR = "spark-extension/build/libs/invaract-spark.jar"

#: The oldest systems that scripts/cross-build links for.
RELEASE_TAGS = {
    "linux-x86_64": "manylinux2014_x86_64.manylinux_2_17_x86_64",
    "linux-aarch64": "manylinux2014_aarch64.manylinux_2_17_aarch64",
    "macos-x86_64": "macosx_11_0_x86_64",
    "macos-aarch64": "macosx_11_0_arm64",
}


class CoreHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if platform := os.environ.get("INVARACT_WHEEL_PLATFORM"):
            tag = RELEASE_TAGS[platform]
        else:
            platform = PLATFORMS["host"]()
            tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        cores = Path(os.environ.get("INVARACT_WHEEL_CORES") or self.build(platform))
        included = build_data["force_include"]
        for place in (PLATFORMS["library"](platform), PLATFORMS["command"](platform)):
            included[str(cores.absolute() / Path(place).name)] = f"invaract/{place}"
        included[str(Path(self.root, JAR))] = f"invaract/{Path(JAR).name}"
        for name in ("invaract_startup.py", "invaract_startup.pth"):
            included[str(Path(__file__).with_name(name))] = name
        # cffi loads the library at run time, so one wheel serves every Python on the platform.
        build_data.update(pure_python=False, tag=f"py3-none-{tag}")

    def build(self, platform: str) -> Path:
        """Returns the folder of the library and the command. Gradle looks for the first there."""
        if platform.startswith("windows"):
            raise RuntimeError("Invaract does not run on Windows. Use Linux or macOS.")
        for tool, program in (("Rust", "cargo"), ("a JDK", "javac")):
            if not shutil.which(program):
                raise RuntimeError(
                    f"Building Invaract needs {tool}, and {program} is not on the PATH."
                )
        for command in (
            ["cargo", "build", "--locked", "--release", "--target-dir", "target"],
            ["scripts/gradle", "-q", "--no-daemon", ":spark-extension:jar"],
        ):
            subprocess.run(command, cwd=self.root, check=True)
        return Path(self.root, "target", "release")
