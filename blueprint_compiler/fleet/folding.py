"""Evaluates a module's locals, outputs and conditions as far as its inputs allow. Resources are unknown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.library import Block, Code, Condition, Input, Interface

from .recall import Names, Recall

_MAX_NESTING = 8  # of modules that call modules
_MAX_CALLS = 64  # from one blueprint module, since calls can multiply at each level
_MAX_CHAIN = 40  # of locals that read locals
_MAX_SHARED = 256
_META_ARGUMENTS = ("source", "version", "providers", "depends_on")
_VARIABLE = re.compile(r"\bvar\.([\w-]+)")
_HERE = "<module>"  # stands for path.module, so that no result depends on where the module is


class Failure(NamedTuple):
    """A condition that does not hold."""

    message: str
    inputs: list[str]  # those that it reads
    code: Code


class Instance:
    """One module's code, with values for some of its inputs.

    With `recall`, a built-in module reuses the values that other instances have worked out from the same reads.
    """

    def __init__(
        self,
        interface: Interface,
        given: Mapping[str, hcl.Value],
        read_file: Callable[[str], str | None],
        caller: Instance | None = None,
        *,
        recall: bool = False,
    ) -> None:
        self.interface = interface
        self._given = given
        self._read_elsewhere = read_file
        self._depth: int = caller._depth + 1 if caller else 0
        self._family: list[Instance] = caller._family if caller else []
        self._family.append(self)
        self._values: dict[Code, hcl.Value] = {}
        self.errors: dict[Code, str] = {}  # of the code that has been evaluated so far
        self._chain = 0
        self._callees: dict[str, Instance | None] = {}
        self._recall = Recall(self) if recall and interface.built_in else None
        read: Callable[..., hcl.Value] = self._recall.read if self._recall else self._read

        def module(name: str) -> hcl.Value | hcl.Namespace:
            return Lookup(partial(read, Instance._callee_output, name)) if read(Instance._enters, name) else hcl.UNKNOWN

        names = {
            "var": Lookup(partial(read, Instance.input)),
            "local": Lookup(partial(read, Instance.local)),
            "module": Lookup(module),
            "path": {"module": _HERE, "root": ".", "cwd": hcl.UNKNOWN},
        }
        self.scope = hcl.Scope(names, read_file=partial(read, Instance._read_file), unknown_roots=True)

    def input(self, name: str) -> hcl.Value:
        declared = self.interface.inputs.get(name)
        if declared is None:
            return self._given.get(name, hcl.UNKNOWN)
        value = self._given.get(name)
        if value is None and (name not in self._given or not declared.nullable):
            return hcl.UNKNOWN if declared.required else declared.default
        return value

    def local(self, name: str) -> hcl.Value:
        return self.evaluate(self.interface.locals.get(name))

    def output(self, name: str) -> hcl.Value:
        output = self.interface.outputs.get(name)
        return self.evaluate(output.value if output else None)

    def evaluate(self, code: Code | None) -> hcl.Value:
        """Code that fails is unknown: a `validation` usually guards it, and says why better."""
        if code is None or self._chain > _MAX_CHAIN:
            return hcl.UNKNOWN
        if code not in self._values:
            self._values[code] = hcl.UNKNOWN  # for as long as it is being evaluated, which ends any cycle
            self._chain += 1
            try:
                self._values[code] = self._value(code, {})
            except hcl.EvaluationError as failure:
                self.errors[code] = failure.message
            except RecursionError:
                pass
            except hcl.BudgetExhausted:
                del self._values[code]  # a shared instance outlives this blueprint
                raise
            finally:
                self._chain -= 1
        return self._values[code]

    def evaluate_with(self, code: Code, names: Names) -> hcl.Value:
        """As `evaluate`, in one round of a `count`, a `for_each` or a `dynamic` block."""
        mentioned = {name: value for name, value in names.items() if name in code.text} if names else None
        try:
            return self._value(code, mentioned) if mentioned else self.evaluate(code)
        except hcl.EvaluationError as failure:
            self.errors[code] = failure.message
            return hcl.UNKNOWN

    def _read(self, method: Callable[..., hcl.Value], *arguments: str) -> hcl.Value:
        return method(self, *arguments)

    def _value(self, code: Code, names: Names) -> hcl.Value:
        return self._recall.evaluate(code, names, self._compute) if self._recall else self._compute(code, names)[0]

    def _compute(self, code: Code, names: Names) -> tuple[hcl.Value, int]:
        if expression := code.parse():
            return hcl.evaluate_with_cost(expression, self.scope_with(names) if names else self.scope)
        return hcl.UNKNOWN, 0

    def _enters(self, name: str) -> bool:
        return self.callee(name) is not None

    def _callee_output(self, name: str, output: str) -> hcl.Value:
        return callee.output(output) if (callee := self.callee(name)) else hcl.UNKNOWN

    def callee(self, name: str) -> Instance | None:
        """The single instance that a `module` block makes."""
        if name not in self._callees:
            self._callees[name] = None
            block = self.interface.calls.get(name)
            room = self._depth < _MAX_NESTING and len(self._family) < _MAX_CALLS
            single = block and "count" not in block.attributes and "for_each" not in block.attributes
            if block and single and room and (interface := self.interface.callee(name)):
                codes = {key: code for key, code in block.attributes.items() if key not in _META_ARGUMENTS}
                arguments = _Arguments(self, codes, interface)
                if interface.built_in and not interface.resources and not interface.calls:
                    self._callees[name] = _lookup_table(interface, dict(arguments))
                else:
                    self._callees[name] = Instance(
                        interface, arguments, self._read_elsewhere, self, recall=bool(self._recall)
                    )
        return self._callees[name]

    def repeated_callee(self, call: Block, interface: Interface, arguments: Mapping[str, hcl.Value]) -> Instance:
        """One of the instances that a `module` block with `count` or `for_each` makes."""
        given = {
            name: self.converted(value, interface.inputs[name], call.attributes[name])
            for name, value in arguments.items()
        }
        return Instance(interface, given, self._read_elsewhere, recall=bool(self._recall))

    def converted(self, value: hcl.Value, declared: Input | None, code: Code) -> hcl.Value:
        """An argument of a `module` block, as the type that the callee declares. One that does not fit is unknown."""
        try:
            return hcl.convert(value, declared.type) if declared else value
        except hcl.ConversionError as failure:
            self.errors[code] = failure.about(f"`{declared and declared.name}`")
        except hcl.EvaluationError:
            pass
        return hcl.UNKNOWN

    def scope_with(self, names: Names) -> hcl.Scope:
        """With the names that `count`, `for_each` or `dynamic` bind."""
        return hcl.Scope(
            {**self.scope.variables, **names}, self.scope.functions, self.scope.read_file, unknown_roots=True
        )

    def failures(self, *, trust_defaults: bool) -> Iterator[Failure]:
        """The validations that fail, or else the preconditions, as Terraform would stop at them."""
        rejected = False
        for declared in self.interface.inputs.values():
            for condition in declared.validations:
                if trust_defaults and not self._may_fail(condition.test.text):
                    continue
                if failure := self._check(condition, declared.name):
                    rejected = True
                    yield failure
                    break
        if rejected:
            return
        for condition in self.interface.preconditions:
            if self._has_instances(condition) and (failure := self._check(condition)):
                yield failure
        for name, block in self.interface.calls.items():
            callee = self.callee(name)
            for failure in callee.failures(trust_defaults=trust_defaults) if callee else ():
                codes = [block.attributes[key] for key in failure.inputs if key in block.attributes]
                yield Failure(failure.message, self.interface.inputs_read(codes), block.attributes["source"])

    def _may_fail(self, text: str) -> bool:
        inputs = _inputs_that_can_fail(text)
        return inputs is None or any(map(self._given.__contains__, inputs))

    def _has_instances(self, condition: Condition) -> bool:
        instances = True if condition.instances is None else self.evaluate(condition.instances)
        return instances is not hcl.UNKNOWN and bool(instances)

    def _check(self, condition: Condition, subject: str | None = None) -> Failure | None:
        if self.evaluate(condition.test) is not False:
            return None
        message = self.evaluate(condition.message)
        read = self.interface.inputs_read([condition.test])
        inputs = list(dict.fromkeys([subject, *read] if subject else read))
        return Failure(
            message.strip() if isinstance(message, str) else "a condition does not hold", inputs, condition.test
        )

    def _read_file(self, path: str) -> str | None:
        """A file of the module's own folder, or one that the blueprint stages."""
        if not path.startswith(_HERE + "/") or self.interface.directory is None:
            return self._read_elsewhere(path)
        return self.interface.read_file(path.removeprefix(_HERE + "/"))


@lru_cache(maxsize=1024)
def _inputs_that_can_fail(condition: str) -> list[str] | None:
    """Judged from the text, which spares most validations. None for one that can fail on the defaults too."""
    if "!= null" in condition or "local." in condition or "module." in condition:
        return None
    return _VARIABLE.findall(condition)


_shared: dict[tuple[Interface, str], Instance] = {}


def _lookup_table(interface: Interface, arguments: dict[str, hcl.Value]) -> Instance:
    """A module that only computes, such as the hardware table, is folded once for all who ask it the same."""
    key = interface, repr(arguments)
    if key not in _shared:
        if len(_shared) >= _MAX_SHARED:
            _shared.clear()
        _shared[key] = Instance(interface, arguments, lambda _: None)
    return _shared[key]


def mentions_module_path(value: hcl.Value) -> bool:
    return _HERE in repr(value)


class Lookup(hcl.Namespace):
    def __init__(self, find: Callable[[str], hcl.Value | hcl.Namespace]) -> None:
        self._find = find

    def attribute(self, name: str) -> hcl.Value | hcl.Namespace:
        return self._find(name)


class _Arguments(Mapping[str, hcl.Value]):
    """The arguments of a `module` block, each evaluated when it is first read."""

    def __init__(self, caller: Instance, codes: dict[str, Code], interface: Interface) -> None:
        self._caller, self._codes, self._inputs = caller, codes, interface.inputs

    def __getitem__(self, name: str) -> hcl.Value:
        code = self._codes[name]
        return self._caller.converted(self._caller.evaluate(code), self._inputs.get(name), code)

    def __contains__(self, name: object) -> bool:
        return name in self._codes

    def __iter__(self) -> Iterator[str]:
        return iter(self._codes)

    def __len__(self) -> int:
        return len(self._codes)
