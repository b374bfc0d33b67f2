"""Names platforms as the jars do. The wheel's builder runs this file too."""

import platform


def host() -> str:
    """Returns a name such as `linux-x86_64` or `macos-aarch64`."""
    system = platform.system().lower().replace("darwin", "macos")
    machine = platform.machine().lower().replace("amd64", "x86_64").replace("arm64", "aarch64")
    return f"{system}-{machine}"


def library(name: str) -> str:
    """Returns where a platform's core lies in the package."""
    return f"native/{name}/libinvaract.{'dylib' if name.startswith('macos') else 'so'}"


def command(name: str) -> str:
    """The same for its `invaract` command."""
    return f"native/{name}/invaract"
