"""Has Invaract follow a program's import of Beam or of PySpark.

The `.pth` file of this name imports it as Python starts. So it imports nothing more until then.
That is also before pytest starts, which would warn of it but for this word: PYTEST_DONT_REWRITE
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_WATCHED = (
    "apache_beam",
    "pyspark.errors.exceptions.captured",
    "pyspark.errors.exceptions.connect",
)


class _Finder:
    def __init__(self) -> None:
        self._is_asking_others = False

    def find_spec(self, name: str, *_: object, **__: object) -> "ModuleSpec | None":
        if name not in _WATCHED or self._is_asking_others:
            return None
        import importlib.util

        self._is_asking_others = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking_others = False
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """One loader serves all the modules of a zip file, so it is wrapped and not changed."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        import importlib

        self._loader.exec_module(module)
        if module.__name__ == "apache_beam":
            importlib.import_module("invaract_beam")
        else:
            importlib.import_module("invaract.spark_errors").install()


sys.meta_path.insert(0, _Finder())
