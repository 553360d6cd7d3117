"""Puts into the wheel what a first run would otherwise make: the parsed modules, and the schemas as Python."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ReadyMade(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from blueprint_compiler.blueprint.schema import checker_code
        from blueprint_compiler.library import cache
        from blueprint_compiler.library.interface import module_files

        for name in ("blueprint", "deployment"):
            (self._scratch / f"{name}_checker.py").write_text(checker_code(name))
        (self._scratch / "interfaces").mkdir()
        for directory in sorted({path.parent for path in Path(self.root, "modules").glob("*/*/*.tf")}):
            files = module_files(directory)
            (self._scratch / "interfaces" / cache.entry_name(files)).write_bytes(cache.make_entry(files))
        build_data["force_include"][str(self._scratch)] = "blueprint_compiler/_data"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
