"""Evaluates the resources of a built-in module, as `terraform plan` would against the state of the old version."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics.wording import dotted
from blueprint_compiler.fleet.folding import Instance, Lookup
from blueprint_compiler.library import Block, Code, Interface, cache
from blueprint_compiler.library.ignored_changes import ignored_paths, steps_of

from .planned import ANY_KEY, Argument, Planned
from .provider import CLUSTER, INSTANCES, TRIGGERS, resource_type
from .terms import Term, attempt, digest, digest_of, digest_of_part, term_of

_MAX_INSTANCES = 1024  # Terraform's own limit on range()
_REPEATERS = ("count", "for_each")
_META_ARGUMENTS = (*_REPEATERS, "depends_on", "provider", "providers", "source")


class Setup(NamedTuple):
    """What a module and the modules that it calls have in common."""

    planned: dict[str, Planned]  # by address; filled in as the resources are evaluated
    before: Mapping[str, Planned] | None  # None while the old version itself is evaluated
    cluster: Callable[[], Term]  # the id of the cluster that its Kubernetes objects go into
    defaults: Mapping[str, hcl.Value]
    read_file: Callable[[str], str | None]
    list_files: Callable[..., hcl.Value]
    ignores: Mapping[str, list[str]]  # the blueprint's `reconfigure_ignores`


class _Round(NamedTuple):
    """The names that `count`, `for_each` and `dynamic` bind."""

    names: Mapping[str, Term] = {}
    codes: tuple[Code, ...] = ()
    doubt: str = ""  # the digest of a `for_each` that may or may not yield this round

    def is_mentioned_in(self, codes: Iterable[Code]) -> bool:
        return any(name in code.text for code in codes for name in self.names)


class ModulePlan(Instance):
    def __init__(
        self,
        address: str,
        interface: Interface,
        inputs: Mapping[str, Term],
        setup: Setup,
        passed_on: Callable[[list[str]], list[str]] = list,
    ) -> None:
        """`passed_on` leads from this module's inputs to the blueprint's settings."""
        super().__init__(interface, {name: term.value for name, term in inputs.items()}, setup.read_file)
        self._address = address
        self._inputs = inputs
        self._setup = setup
        self._passed_on = passed_on
        self._instances: dict[str, dict[str, Planned]] = {}
        self._children: dict[str, dict[str, ModulePlan]] = {}
        self._terms_of_code: dict[Code, Term] = {}
        self._alike_in_all: dict[object, list[tuple[str, Argument]]] = {}
        types = {address.partition(".")[0] for address in interface.resources}
        names = {name: Lookup(partial(self._resource_value, name)) for name in types}
        self.scope = hcl.Scope(
            {**self.scope.variables, **names, "module": Lookup(self._call_value)},
            {"fileset": setup.list_files},
            self.scope.read_file,
            unknown_roots=True,
        )

    def plan(self) -> None:
        for address in self.interface.resources:
            self._resource(address)
        for name in self.interface.calls:
            for child in self._call(name).values():
                child.plan()

    def output_term(self, name: str) -> Term:
        output = self.interface.outputs.get(name)
        return self._term(output.value if output else None, _Round())

    def settings_read(self, codes: Iterable[Code]) -> list[str]:
        """The inputs that some code reads. A module's own bookkeeping resources count as its locals."""
        codes = list(codes)
        for reference in [reference for code in codes for reference in code.references()]:
            block = self.interface.resources.get(".".join(map(str, (reference.root, *reference.path[:1]))))
            if block and not resource_type(reference.root).noun:
                codes += block.attributes.values()
        return self._passed_on(self.interface.inputs_read(codes))

    def _term(self, code: Code | None, bound: _Round) -> Term:
        if code is None:
            return Term(hcl.UNKNOWN, digest(None))
        if bound.is_mentioned_in([code]):
            return term_of(code.parse(), self._scope_in(bound), partial(self._unknown_digest, bound))
        if code not in self._terms_of_code:
            self._terms_of_code[code] = term_of(code.parse(), self.scope, partial(self._unknown_digest, _Round()))
        return self._terms_of_code[code]

    def _scope_in(self, bound: _Round) -> hcl.Scope:
        return self.scope_with({name: term.value for name, term in bound.names.items()})

    def _unknown_digest(self, bound: _Round, reference: hcl.Reference) -> str:
        root, path = reference.root, reference.path
        name = str(path[0]) if path else ""
        if root in bound.names:
            return digest_of_part(bound.names[root].digest, path)
        if root == "var":
            return digest_of_part(digest_of(self._inputs.get(name, Term(None))), path[1:])
        if root == "local":
            return digest_of_part(digest_of(self._term(self.interface.locals.get(name), _Round())), path[1:])
        if root == "module":
            children = self._call(name)
            wanted = [str(path[1])] if "" in children and path[1:] else None
            forms = [digest_of(c.output_term(o)) for c in children.values() for o in wanted or c.interface.outputs]
            return digest(list(children), forms, path)
        address = ".".join(map(str, (root, *path[: 2 if root == "data" else 1])))
        instances = self._resource(address).values() if address in self.interface.resources else ()
        return digest([planned.digest for planned in instances], path)

    def _rounds(self, block: Block) -> dict[str, _Round]:
        """The instances of a resource or a module, by what follows its name in an address."""
        repeater = next((name for name in _REPEATERS if name in block.attributes), None)
        if repeater is None:
            return {"": _Round()}
        code = block.attributes[repeater]
        found = self._term(code, _Round())
        if repeater == "count" and type(found.value) is int and found.value <= _MAX_INSTANCES:
            return {f"[{i}]": _Round({"count": Term({"index": i})}, (code,)) for i in range(found.value)}
        if repeater == "for_each" and isinstance(found.value, dict | list):
            entries = found.value if isinstance(found.value, dict) else {key: key for key in found.value}
            return {
                f"[{hcl.quote(str(key))}]": _Round({"each": Term({"key": key, "value": value}, found.digest)}, (code,))
                for key, value in entries.items()
            }
        unknown = Term(hcl.UNKNOWN, digest_of(found))
        return {ANY_KEY: _Round({"count": unknown, "each": unknown}, (code,))}

    def _resource(self, address: str) -> dict[str, Planned]:
        if address not in self._instances:
            block = self._with_override(address)
            self._instances[address] = {}  # ends any cycle
            rounds = self._rounds(block)
            paths = ignored_paths(block, self._setup.ignores.get(address.rpartition(".")[0], ())) if rounds else []
            ignored = [dotted(steps_of(path)) for path in paths]
            self._instances[address] = {
                key: self._instance(address, key, block, bound, ignored) for key, bound in rounds.items()
            }
        return self._instances[address]

    def _with_override(self, address: str) -> Block:
        """A resource with beta_override.tf laid over it, where bpc copies that file."""
        block, directory = self.interface.resources[address], self.interface.directory
        if directory is None or "uses_beta" not in self.interface.locals or self.local("uses_beta") is False:
            return block
        name = "beta_override.tf"
        override = Interface(None, cache.parsed({name: (directory / name).read_bytes()})).resources.get(address)
        if override is None:
            return block
        kept = [own for own in block.blocks if _block_name(own) not in map(_block_name, override.blocks)]
        return block._replace(attributes=block.attributes | override.attributes, blocks=kept + override.blocks)

    def _instance(self, address: str, key: str, block: Block, bound: _Round, ignored: list[str]) -> Planned:
        type_name = address.rpartition(".")[0]
        arguments = dict(self._arguments(block, "", bound))
        for lifecycle in block.nested("lifecycle"):
            if triggers := lifecycle.attributes.get("replace_triggered_by"):
                arguments[TRIGGERS] = Argument(self._term(triggers, bound), (triggers,))
        if resource_type(type_name).in_cluster:
            arguments[CLUSTER] = Argument(self._setup.cluster())
        if key == ANY_KEY:
            arguments[INSTANCES] = Argument(bound.names["each"], bound.codes)
        planned = Planned(f"{self._address}.{address}{key}", type_name, arguments, bound.codes, self.settings_read)
        planned.ignored = ignored
        if self._setup.before is not None:
            planned.follow(self._setup.before.get(planned.address), self._setup.defaults)
        self._setup.planned[planned.address] = planned
        return planned

    def _arguments(self, block: Block, prefix: str, bound: _Round) -> Iterator[tuple[str, Argument]]:
        """Those that mention no bound name are alike in every instance, and are worked out once."""
        place = prefix, tuple(bound.names), bound.doubt
        for name, code in block.attributes.items():
            if prefix or name not in _META_ARGUMENTS:
                if (found := self._alike_in_all.get((place, name, code))) is None:
                    found = [(prefix + name, self._argument(code, bound))]
                    if not bound.is_mentioned_in([code]):
                        self._alike_in_all[place, name, code] = found
                yield from found
        for nested in (each for each in block.blocks if each.type != "lifecycle"):
            name = _block_name(nested)
            key = place, name, next(nested.all_code(), None)
            if (found := self._alike_in_all.get(key)) is None:
                found = list(self._block_arguments(nested, prefix + name, bound))
                if not bound.is_mentioned_in(nested.all_code()):
                    self._alike_in_all[key] = found
            yield from found

    def _argument(self, code: Code, bound: _Round) -> Argument:
        term = self._term(code, bound)
        term = Term(hcl.UNKNOWN, digest(bound.doubt, digest_of(term))) if bound.doubt else term
        repeated = any(reference.root in bound.names for reference in code.references())
        return Argument(term, (code, *bound.codes) if repeated else (code,))

    def _block_arguments(self, block: Block, path: str, bound: _Round) -> Iterator[tuple[str, Argument]]:
        if block.type != "dynamic":
            yield from self._arguments(block, f"{path}[0].", bound)
            return
        size, rounds = self._dynamic_rounds(block, bound)
        yield path, Argument(size, rounds[0].codes if rounds else (block.attributes["for_each"],))
        for index, inner in enumerate(rounds):
            yield from self._arguments(block.nested("content")[0], f"{path}[{index}].", inner)

    def _dynamic_rounds(self, block: Block, bound: _Round) -> tuple[Term, list[_Round]]:
        code = block.attributes["for_each"]
        iterator = block.attributes["iterator"].text if "iterator" in block.attributes else block.labels[0]
        found = self._term(code, bound)
        codes = (*bound.codes, code) if any(each.root in bound.names for each in code.references()) else (code,)
        if not isinstance(found.value, dict | list) or bound.doubt:
            unknown = Term(hcl.UNKNOWN, digest(bound.doubt, digest_of(found)))
            return unknown, [_Round({**bound.names, iterator: unknown}, codes, unknown.digest)]
        entries = sorted(found.value.items()) if isinstance(found.value, dict) else list(enumerate(found.value))
        items = [Term({"key": key, "value": value}, found.digest) for key, value in entries]
        return Term(len(items)), [_Round({**bound.names, iterator: item}, codes) for item in items]

    def _resource_value(self, prefix: str, name: str) -> hcl.Value:
        address = f"{prefix}.{name}"
        if address not in self.interface.resources:
            return Lookup(partial(self._resource_value, address)) if prefix == "data" else hcl.UNKNOWN
        instances, block = self._resource(address), self.interface.resources[address]
        if ANY_KEY in instances or (prefix.startswith("data.") and not resource_type(prefix).exports):
            return hcl.UNKNOWN
        if "for_each" in block.attributes:
            return {_key_in(suffix): planned.value for suffix, planned in instances.items()}
        values = [planned.value for planned in instances.values()]
        return values if "count" in block.attributes else values[0] if values else hcl.UNKNOWN

    def _call(self, name: str) -> dict[str, ModulePlan]:
        if name not in self._children:
            self._children[name] = {}
            block, callee = self.interface.calls[name], self.interface.callee(name)
            if callee is not None:
                rounds = self._rounds(block).items()
                self._children[name] = {key: self._child(f"{name}{key}", block, callee, each) for key, each in rounds}
        return self._children[name]

    def _child(self, name: str, block: Block, callee: Interface, bound: _Round) -> ModulePlan:
        codes = {key: code for key, code in block.attributes.items() if key in callee.inputs}
        inputs = {key: converted(self._term(code, bound), callee.inputs[key].type) for key, code in codes.items()}

        def passed_on(names: list[str]) -> list[str]:
            return self.settings_read([*(codes[name] for name in names if name in codes), *bound.codes])

        return ModulePlan(f"{self._address}.module.{name}", callee, inputs, self._setup, passed_on)

    def _call_value(self, name: str) -> hcl.Value:
        children = self._call(name)
        if "" in children:
            return Lookup(children[""].output)
        by_key = {_key_in(suffix): Lookup(child.output) for suffix, child in children.items() if suffix != ANY_KEY}
        return Lookup(lambda key: by_key.get(key, hcl.UNKNOWN))


def converted(term: Term, declared: hcl.Type) -> Term:
    """A term in an input's type. One that does not fit stands for itself, and is unknown."""
    try:
        return term._replace(value=hcl.convert(term.value, declared))
    except (hcl.ConversionError, hcl.EvaluationError):
        return Term(hcl.UNKNOWN, digest_of(term))


def _block_name(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" else block.type


def _key_in(suffix: str) -> str:
    return hcl.to_string(attempt(hcl.parse_expression(suffix[1:-1]), hcl.Scope({})))
