"""Everything that goes into a deployment folder."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path

from blueprint_compiler.blueprint.export import expanded_yaml
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.kueue import Installation
from blueprint_compiler.version import __version__

from .folder import Written, write_folder
from .hcl_printer import print_hcl
from .kueue_files import kueue_file
from .lowering import lower
from .module_files import File, module_files, read_file, read_tree
from .record import EXPANDED, GroupRecord, Record, digest, read_record

_CDKTF_FILE = "cdk.tf.json"


class Deployment:
    def __init__(self, fleet: Fleet, installations: tuple[Installation, ...]) -> None:
        self.name = fleet.blueprint.deployment_name or ""
        self.stacks = lower(fleet, installations)
        self._fleet = fleet
        self._installations = installations

    def assets(self) -> dict[str, File]:
        """What the stacks refer to: module code, Kueue configurations and staged files."""
        files = module_files(list(self._fleet.modules.values()))
        for installation in self._installations:
            if installation.configuration and installation.configuration.text is not None:
                path = f"{installation.module.spec.group}/{kueue_file(installation)}"
                files[path] = File(installation.configuration.text.encode())
        for target, staged in self._fleet.blueprint.variables.staging.files.items():
            place = target.removeprefix("../")
            tree = read_tree(staged.path) if staged.path.is_dir() else [("", read_file(staged.path))]
            files |= {posixpath.normpath(f"{place}/{name}"): file for name, file in tree}
        return files

    def write_assets(self, folder: Path) -> None:
        """For a CDKTF app, whose output folder is its own to manage."""
        for name, file in self.assets().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(file.content)
            if file.executable:
                os.chmod(folder / name, 0o755)

    def write(
        self,
        parent: Path,
        *,
        emit: str = "cdktf",
        force: bool = False,
        adopt: bool = False,
        also: Mapping[str, File] = {},
    ) -> Written:
        """Write or update `parent/<deployment name>`. `adopt` allows taking over a folder that gcluster made."""
        folder = parent / self.name
        printed = {stack.name: print_hcl(stack) for stack in self.stacks}
        groups = tuple(
            GroupRecord(stack.name, stack.backend, _fingerprint(printed[stack.name])) for stack in self.stacks
        )
        others = self.assets() | {EXPANDED: File(expanded_yaml(self._fleet.blueprint).encode())}
        if emit == "cdktf":  # last, since Node may still be starting
            printed = {name: {_CDKTF_FILE: text} for name, text in self._synthesized(folder, groups).items()}
        files = {
            f"{group}/{name}": File(text.encode()) for group, texts in printed.items() for name, text in texts.items()
        }
        files |= others
        modules = "toolkit" if self._fleet.blueprint.uses_toolkit else "built-in"
        record = Record(modules, groups, {name: digest(files[name].content) for name in sorted(files)})
        return write_folder(folder, record, files, force=force, adopt=adopt, also=also)

    def _synthesized(self, folder: Path, groups: tuple[GroupRecord, ...]) -> dict[str, str]:
        """Starting Node takes longer than all the rest of a build, so a stack that has not changed is kept."""
        earlier, texts = read_record(folder, missing_ok=True, damaged_ok=True), {}
        for group in groups:
            name = f"{group.name}/{_CDKTF_FILE}"
            if earlier and group in earlier.groups and (folder / name).is_file():
                content = (folder / name).read_bytes()
                if digest(content) == earlier.files.get(name):
                    texts[group.name] = content.decode()
        if changed := [stack for stack in self.stacks if stack.name not in texts]:
            from .construct import synthesize

            texts |= synthesize(changed)
        return texts


def _fingerprint(files: dict[str, str]) -> str:
    return hashlib.sha256(repr((__version__, files)).encode()).hexdigest()
