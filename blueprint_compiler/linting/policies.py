"""`[[policy]]`: a condition that a repository adds to every module of a source."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Span, did_you_mean, error, listing, warning
from blueprint_compiler.diagnostics.wording import closest
from blueprint_compiler.files.boundary import holds, real, root_of
from blueprint_compiler.files.reading import ON_DISK
from blueprint_compiler.fleet import Fleet, Module, Setting
from blueprint_compiler.fleet.folding import Lookup
from blueprint_compiler.hardware.labels import GPU_RESOURCE, TPU_RESOURCE
from blueprint_compiler.hcl.nodes import Operation
from blueprint_compiler.library import Origin, builtin_of_kind, builtin_sources, history
from blueprint_compiler.library.interface import module_files

from .toml_file import RULE, TomlFile

PREFIX = "policy/"
CANNOT_TELL = "cannot tell"

_KEYS = ("name", "source", "condition", "message")
_HARDWARE = ("chips", "gpus", "nodes")
_SIZED_BY = ("num_slices", "num_node_pools", "static_node_count", "autoscaling_total_max_nodes", "machine_type")
_MAX_STEPS = 1_000_000  # of evaluation, for one policy on one module


class Policy(NamedTuple):
    name: str
    source: str  # as written
    condition: str
    message: str
    span: Span  # of its condition
    folder: Path  # of its bpc.toml, where the paths that it reads start
    directory: Path | None  # of a local module

    @property
    def rule(self) -> str:
        return PREFIX + self.name

    def covers(self, module: Module) -> bool:
        """A built-in module's policy also holds for Cluster Toolkit's of that path, and a git one at every ref."""
        code = module.spec.code
        if self.directory:
            return (
                code is not None
                and module.interface.directory is not None
                and real(module.interface.directory) == self.directory
            )
        if kind := _kind(self.source):
            return module.kind == kind
        written = (module.spec.source, code.address if code and code.origin is Origin.GIT else "")
        return _without_ref(self.source) in map(_without_ref, written)


def _kind(source: str) -> str | None:
    return source.rpartition("/")[2] if history.current_path(source) in builtin_sources() else None


def _without_ref(source: str) -> str:
    return re.sub(r"^(git::)?(https://)?|\.git(?=/|$)|/*(\?.*)?$", "", source)


def read_policies(entries: Any, file: TomlFile) -> Iterator[Policy]:
    """The sound ones. What is wrong with the others goes to the file's faults."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        file.refuse('"policy" must be a list of tables', "policy", 0, "start each entry with [[policy]]")
        return
    headings, names = file.headings("policy"), set[str]()
    for index, entry in enumerate(entries):
        start, faults_before = headings[index] if index < len(headings) else file.offset("policy", 0), len(file.faults)
        file.check_keys(entry, _KEYS, "a policy", start)
        for key in _KEYS if len(file.faults) == faults_before else ():
            if not isinstance(entry.get(key), str) or not entry[key].strip():
                word = key if key in entry else "policy"
                file.refuse(f'this policy needs a "{key}", in quotes', word, start, f"each has {listing(_KEYS)}")
        if len(file.faults) > faults_before:
            continue
        name, source = entry["name"], entry["source"].rstrip("/")
        at = {key: file.key_offset(key, start) for key in _KEYS}
        directory = real(file.folder / source.replace("\0", "")) if source.startswith(("./", "../")) else None
        span = file.span("condition", at["condition"])
        policy = Policy(name, source, entry["condition"], entry["message"].strip(), span, file.folder, directory)
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII) or name in names:
            advice = "give each its own, of letters, digits and hyphens"
            file.refuse(f'"{name}" cannot name this policy', "name", at["name"], advice)
        elif fault := _source_fault(policy):
            file.refuse(fault[0], "source", at["source"], fault[1])
        elif fault := _condition_fault(policy):
            file.refuse(fault[0], "condition", at["condition"], fault[1])
        else:
            names.add(name)
            yield policy


def _source_fault(policy: Policy) -> tuple[str, str | None] | None:
    source, directory = policy.source, policy.directory
    if directory:
        found = holds(root_of(policy.folder), directory) and os.path.isdir(directory) and module_files(directory)
        return None if found else (f'there is no module in "{source}"', "name a folder of the repository, from here")
    is_remote = re.match(r"git::|git@|(https://)?[\w-]+(\.[\w-]+)+/", source)
    name = source.rpartition("/")[2]
    kinds = {each.rpartition("/")[2]: each for each in builtin_sources()}
    meant = kinds.get(name) or kinds.get(closest(name, kinds) or "")
    if _kind(source) or is_remote or (source.startswith("community/modules/") and not meant):
        return None
    advice = f'did you mean "{meant}"?' if meant else 'name a built-in module, a git address, or a folder after "./"'
    return f'there is no module "{source}"', advice


def _condition_fault(policy: Policy) -> tuple[str, str | None] | None:
    try:
        condition = hcl.parse_expression(policy.condition.strip())
    except hcl.HclSyntaxError as failure:
        return f"this condition cannot be read: {failure.message}", "write it as in a Terraform validation"
    for call in (node for node in hcl.walk(condition) if isinstance(node, hcl.Call)):
        if call.name not in hcl.FUNCTION_NAMES:
            return f'there is no function "{call.name}"', did_you_mean(call.name, hcl.FUNCTION_NAMES, "use Terraform's")
    kind, references = _kind(policy.source), list(hcl.references(condition))
    for reference in references:
        name = str(reference.path[0]) if reference.path else ""
        if reference.root == "hardware" and kind in ("gke-cluster", "gke-node-pool"):
            known: Sequence[str] = _HARDWARE
        elif reference.root == "var":
            known = list(builtin_of_kind(kind).inputs) if kind else [name]
        else:
            return f'a condition cannot read "{reference.root}"', "a setting of the module is var.NAME"
        if not name or name not in known:
            advice = did_you_mean(name, known, f"`bpc describe {policy.source}` lists its settings")
            return f'{policy.source} has no "{reference.root}.{name}"', advice
    return None if references else ("this condition reads no setting", "a setting of the module is var.NAME")


def breaches(policy: Policy, fleet: Fleet) -> Iterator[Diagnostic]:
    """An error for each module that fails the condition, and a warning where that cannot be told."""
    condition = hcl.parse_expression(policy.condition.strip())
    for module in filter(policy.covers, fleet.modules.values()):
        scope = _scope(policy, module, fleet)
        try:
            with hcl.budget(_MAX_STEPS):
                verdict = hcl.evaluate(condition, scope)
                if not isinstance(verdict, bool) and verdict is not hcl.UNKNOWN:
                    raise hcl.EvaluationError(f"it gives {hcl.describe(verdict)}, not true or false")
                decisive = _decisive_part(condition, scope, verdict)
        except (hcl.EvaluationError, hcl.BudgetExhausted) as failure:
            why = failure.message if isinstance(failure, hcl.EvaluationError) else "it takes too many steps"
            message = f'the condition of {policy.rule} fails on "{module.id}": {why}'
            advice = "correct it; try(..., false) covers a value that may be missing"
            yield error(RULE, message, policy.span, related=[module.label("this module")], help=advice)
            continue
        if verdict is True:
            continue
        first, *others = dict.fromkeys(_places(decisive, module, unknown=verdict is not False))
        related = [*(span.label("also read") for span in others), policy.span.label("the policy")]
        if verdict is False:
            advice = f'change it for "{module.id}"; only bpc.toml can make an exception'
            yield error(policy.rule, policy.message, first, related=related, help=advice)
        else:
            message = f'{CANNOT_TELL} whether "{module.id}" meets this policy: {policy.message}'
            yield warning(
                policy.rule, message, first, related=related, help="give it a value that is known before apply"
            )


def _scope(policy: Policy, module: Module, fleet: Fleet) -> hcl.Scope:
    def setting(name: str) -> hcl.Value:
        if not module.kind and module.interface.complete and name not in module.interface.inputs:
            raise hcl.EvaluationError(f'the module has no setting "{name}"')
        return module[name].value

    def read_file(name: str) -> str:
        path = policy.folder / name
        source = (
            ON_DISK.source(path, [])
            if "\0" not in name and holds(root_of(policy.folder), path) and os.path.isfile(path)
            else None
        )
        if source is None:
            raise hcl.EvaluationError("it reads a file that is not in the repository, or is not text")
        return source.text

    hardware = Lookup(lambda name: _hardware(name, module, fleet))
    return hcl.Scope({"var": Lookup(setting), "hardware": hardware}, read_file=read_file)


def _hardware(name: str, module: Module, fleet: Fleet) -> hcl.Value:
    """The most nodes, chips or GPUs of a pool module, or of a whole cluster with what it may auto-provision."""
    device = {"chips": TPU_RESOURCE, "gpus": GPU_RESOURCE}.get(name)
    whole = next((cluster for cluster in fleet.clusters if cluster.module is module), None)
    pools = whole.pools if whole else [pool for each in fleet.clusters for pool in each.pools if pool.module is module]
    if whole and (not whole.pools_known or (device is None and whole.autoprovisioning)):
        return hcl.UNKNOWN
    totals: Counter[str | None] = Counter()
    for pool in pools:
        amount = pool.max_nodes if device is None else pool.max_devices if pool.device == device else 0
        if amount is None or (device and not (pool.machine and pool.machine.recognised)):
            return hcl.UNKNOWN
        totals[pool.accelerator] += amount
    for limit in whole.limits if whole and device else ():
        if limit.device == device and limit.maximum is None:
            return hcl.UNKNOWN
        if limit.device == device:  # it counts the pools too, and never shrinks one
            totals[limit.resource] = max(totals[limit.resource], limit.maximum or 0)
    return totals.total() if pools or whole else hcl.UNKNOWN


def _decisive_part(condition: hcl.Expr, scope: hcl.Scope, verdict: hcl.Value) -> hcl.Expr:
    """Of `a && b`, the part that gives the verdict."""
    while verdict is not True and isinstance(condition, Operation) and condition.operators[0] == "&&":
        *earlier, last = condition.operands
        condition = next((part for part in earlier if hcl.evaluate(part, scope) is verdict), last)
    return condition


def _places(condition: hcl.Expr, module: Module, *, unknown: bool) -> list[Span]:
    """Where the values that a condition reads were written, or else the module."""
    settings: list[Setting] = []
    for reference in hcl.references(condition):
        if reference.root == "hardware":
            settings += [module[name] for name in _SIZED_BY if module[name].explicit][:1]
            continue
        setting = module[str(reference.path[0])]
        for step in reference.path[1:]:
            setting = setting[step] if setting[step].explicit else setting
        settings.append(setting)
    return [each.span for each in settings if each.explicit and not (unknown and each.known)] or [module.spec.span]
