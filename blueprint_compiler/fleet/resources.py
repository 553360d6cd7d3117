"""The arguments that a module will give its providers, and the code that fails on the way there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.library import Block, Code, Interface

from .folding import Instance
from .recall import Names

_MOST_INSTANCES = 8  # of one `count`. They differ only in their index
_NOT_ARGUMENTS = ("count", "depends_on", "for_each", "provider")


class Argument(NamedTuple):
    """One argument of one resource, or with a whole number as its value, how many blocks of one name it has."""

    path: str  # the resource's type, then the names of its blocks and the argument
    value: hcl.Value
    error: str | None = None  # why the code has no value


class Wanted(NamedTuple):
    """The part of a module to work out, which spares the rest."""

    paths: frozenset[str]  # of resources, blocks and arguments
    names: tuple[str, ...] = ()  # such as `var.zones`; all code that mentions one is wanted too

    @staticmethod
    @lru_cache(maxsize=256)
    def reading(interface: Interface, inputs: tuple[str, ...], paths: frozenset[str]) -> Wanted:
        """The paths, and whatever depends on the inputs.

        It goes by the text, and may take in too much. `Interface.inputs_read` is exact, but loads every syntax tree.
        """
        names = [f"var.{name}" for name in inputs]
        others = {f"local.{name}": code.text for name, code in interface.locals.items()} if names else {}
        for name, block in interface.calls.items() if names else ():
            others[f"module.{name}"] = " ".join(code.text for code in block.all_code())
        for name in names:  # it grows
            names += [other for other, text in others.items() if name in text and other not in names]
        return Wanted(paths, tuple(names))

    def reads(self, codes: Iterable[Code | None]) -> bool:
        return bool(self.names) and any(name in code.text for code in codes if code for name in self.names)

    def inside(self, block: Block) -> Wanted | None:
        """All of a block is wanted if what it repeats over is."""
        return None if self.reads(map(block.attributes.get, ("count", "for_each"))) else self


class _Part(NamedTuple):
    """What is wanted of a resource, or of a block within one."""

    path: str
    block: Block
    arguments: list[tuple[str, Code]]  # each with its path
    inner: list[_Part]


class _Selection(NamedTuple):
    """What is wanted of a module. It follows from the code alone, so it is chosen once for all instances."""

    codes: list[Code | None]  # of locals and outputs
    resources: list[_Part]
    calls: list[tuple[str, Interface, Wanted | None]]


def arguments_of(instance: Instance, wanted: Wanted | None = None) -> Iterator[Argument]:
    """Resources are unknown, and so is whatever reads one. One that may not exist is left out."""
    selection = _select(instance.interface, wanted)
    for code in selection.codes:
        instance.evaluate(code)
    for resource in selection.resources:
        for names in _instances(instance, resource.block):
            yield from _arguments(instance, resource, names)
    for name, interface, within in selection.calls:
        for callee in _callees(instance, name, interface):
            yield from arguments_of(callee, within)
    for code, error in list(instance.errors.items()):
        yield Argument(f"{code.file}:{code.line}", hcl.UNKNOWN, error)


@lru_cache(maxsize=256)
def _select(interface: Interface, wanted: Wanted | None) -> _Selection:
    codes = (*interface.locals.values(), *(output.value for output in interface.outputs.values()))
    selection = _Selection([code for code in codes if wanted is None or wanted.reads([code])], [], [])
    for address, block in interface.resources.items():
        if _is_wanted(wanted, kind := _kind(address), block.all_code()):
            selection.resources.append(_part(block, block, kind, wanted and wanted.inside(block)))
    for name, block in interface.calls.items():
        inner = interface.callee(name)
        within = None if wanted is None or wanted.reads(block.all_code()) else Wanted(wanted.paths)
        if inner and (within is None or any(_kind(address) in within.paths for address in inner.resources)):
            selection.calls.append((name, inner, within))
    return selection


def _part(block: Block, body: Block, path: str, wanted: Wanted | None) -> _Part:
    """`body` is the `content` of a `dynamic` block, and any other block itself."""
    part = _Part(path, block, [], [])
    for name, code in body.attributes.items():
        is_own = body.type not in ("resource", "data") or name not in _NOT_ARGUMENTS
        if is_own and _is_wanted(wanted, f"{path}.{name}", [code]):
            part.arguments.append((f"{path}.{name}", code))
    for inner in body.blocks:
        inside = f"{path}.{inner.labels[0] if inner.type == 'dynamic' else inner.type}"
        if inner.type == "lifecycle" or not _is_wanted(wanted, inside, inner.all_code()):
            continue
        if inner.type == "dynamic":
            part.inner.append(_part(inner, inner.nested("content")[0], inside, wanted and wanted.inside(inner)))
        else:
            part.inner.append(_part(inner, inner, inside, wanted))
    return part


def _is_wanted(wanted: Wanted | None, path: str, codes: Iterable[Code]) -> bool:
    return wanted is None or path in wanted.paths or wanted.reads(codes)


def _kind(address: str) -> str:
    """The type of a resource, or `data:TYPE` of a data source."""
    return address.rpartition(".")[0].replace(".", ":")


def _instances(instance: Instance, block: Block) -> list[Names]:
    if "count" in block.attributes:
        count = instance.evaluate(block.attributes["count"])
        return [
            {"count": {"index": index}} for index in range(min(count, _MOST_INSTANCES) if type(count) is int else 0)
        ]
    if "for_each" in block.attributes:
        items = instance.evaluate(block.attributes["for_each"])
        pairs = (
            items.items()
            if isinstance(items, dict)
            else zip(items, items, strict=True)
            if isinstance(items, list)
            else ()
        )
        return [{"each": {"key": key, "value": value}} for key, value in pairs]
    return [{}]


def _callees(instance: Instance, name: str, interface: Interface) -> Iterator[Instance]:
    if callee := instance.callee(name):
        yield callee
        return
    block = instance.interface.calls[name]
    for names in _instances(instance, block):
        given = {
            key: instance.evaluate_with(code, names)
            for key, code in block.attributes.items()
            if key in interface.inputs
        }
        callee = instance.repeated_callee(block, interface, given)
        for failure in callee.failures(trust_defaults=True):
            instance.errors[block.attributes["source"]] = failure.message
        yield callee


def _arguments(instance: Instance, part: _Part, names: Names) -> Iterator[Argument]:
    for path, code in part.arguments:
        yield Argument(path, instance.evaluate_with(code, names))
    for inner in part.inner:
        block = inner.block
        if block.type != "dynamic":
            yield from _arguments(instance, inner, names)
            continue
        items = instance.evaluate_with(block.attributes["for_each"], names)
        if items is None:
            instance.errors[block.attributes["for_each"]] = "a list is needed, and this is null"
        pairs = list(items.items() if isinstance(items, dict) else enumerate(items) if isinstance(items, list) else ())
        iterator = block.attributes["iterator"].text if "iterator" in block.attributes else block.labels[0]
        if items is not hcl.UNKNOWN:
            yield Argument(inner.path, len(pairs))
        for key, value in pairs:
            yield from _arguments(instance, inner, {**names, iterator: {"key": key, "value": value}})
