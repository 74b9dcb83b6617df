"""Compiles the layer of `cltriage run` into the wheel, so that a machine with no C compiler has it."""

import importlib
import sys
from types import ModuleType
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LayerHook(BuildHookInterface):
    """The wheel still fits any machine: where its library does not load, `run` compiles another."""

    def dependencies(self) -> list[str]:
        """A compiler, only for as long as the build lasts."""
        return ["ziglang"] if sys.platform == "linux" and not self._layer().compilers() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """The library goes beside its sources, where an editable installation finds it too."""
        layer = self._layer()
        library = layer.SOURCES / layer.library_name()
        try:
            if sys.platform == "linux" and not library.exists():
                layer.compile_to(library)
        except layer.LayerError as error:
            self.app.display_warning(str(error))
        build_data["artifacts"].append(f"/app/run/layer/{library.name}")

    def _layer(self) -> ModuleType:
        sys.path.insert(0, self.root)
        return importlib.import_module("app.run.compile_layer")
