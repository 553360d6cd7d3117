"""Puts what python-hcl2 reads from the built-in modules into the wheel, so that a first run never loads its grammar."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InterfaceCache(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from blueprint_compiler.library import cache
        from blueprint_compiler.library.interface import module_files

        for directory in sorted({path.parent for path in Path(self.root, "modules").glob("*/*/*.tf")}):
            files = module_files(directory)
            (self._scratch / cache.entry_name(files)).write_bytes(cache.make_entry(files))
        build_data["force_include"][str(self._scratch)] = "blueprint_compiler/_data/interfaces"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
