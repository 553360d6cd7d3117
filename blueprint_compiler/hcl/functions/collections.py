"""Functions on lists, sets and maps."""

import itertools
import math
from collections.abc import Callable, Hashable
from typing import Final

from blueprint_compiler.hcl.conversion import convert, unify
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError
from blueprint_compiler.hcl.functions.signature import (
    function,
    mapping,
    nullable,
    number,
    of_type,
    ordered,
    present,
    sequence,
    text,
    texts,
    whole,
)
from blueprint_compiler.hcl.limits import check_items
from blueprint_compiler.hcl.numbers import Number, normalize
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.types import BOOL, STRING, Type, common_type
from blueprint_compiler.hcl.values import (
    UNKNOWN,
    ListValue,
    MapValue,
    SetValue,
    Value,
    describe,
    equal,
    excerpt,
    identity,
    is_known,
    make_set,
)

_MAX_RANGE: Final = 1024  # Terraform's own limit
_any_list: Final = of_type(Type("list"))
_any_set: Final = of_type(Type("set"))
_bools: Final = of_type(Type("list", BOOL))


def _like(original: Value, items: list[Value]) -> Value:
    """What is made from a tuple or object is a tuple; from a list, set or map, a list."""
    return items if type(original) in (list, dict) else ListValue(items)


@function("length", present, needs="outline", peeks=True, in_context=True)
def length(run: Evaluation, value: Value) -> int:
    if isinstance(value, str):
        from blueprint_compiler.hcl.graphemes import graphemes

        run.admit(value)
        return len(graphemes(value, run.spend))
    if isinstance(value, (list, dict)):
        return len(value)
    raise EvaluationError(f"length needs a string, a list or a map, not {describe(value)}")


@function("alltrue", _bools, needs="outline")
def alltrue(items: list[Value]) -> Value:
    return next((item or False for item in items if item is not True), True)


@function("anytrue", _bools, needs="outline")
def anytrue(items: list[Value]) -> Value:
    return True in items or (UNKNOWN if UNKNOWN in items else False)


@function("chunklist", _any_list, whole, needs="outline")
def chunklist(items: list[Value], size: int) -> Value:
    if size < 0:
        raise EvaluationError("chunklist needs a size that is not negative")
    size = size or len(items) or 1
    return ListValue(ListValue(items[start : start + size]) for start in range(0, len(items), size))


@function("coalesce", nullable, rest=nullable, needs="nothing")
def coalesce(*args: Value) -> Value:
    shared = common_type(args)
    if shared is None:
        raise EvaluationError("the arguments of coalesce must all be of one type")
    for arg in args:
        if arg is not None and arg != "":
            return convert(arg, shared)
    raise EvaluationError("every argument of coalesce is null or empty")


@function("coalescelist", nullable, rest=nullable, needs="nothing")
def coalescelist(*args: Value) -> Value:
    for arg in [arg if arg is UNKNOWN else ordered(arg) for arg in args if arg is not None]:
        if arg:
            return arg
    raise EvaluationError("every argument of coalescelist is null or empty")


@function("compact", of_type(Type("list", STRING)))
def compact(items: list[Value]) -> Value:
    return ListValue(filter(None, items))


@function("concat", ordered, rest=ordered, needs="outline")
def concat(*lists: list[Value]) -> Value:
    items = [item for items in lists for item in items]
    if all(type(items) is ListValue for items in lists) and (shared := common_type(items)):
        return ListValue([convert(item, shared) for item in items])
    return items


@function("contains", sequence, nullable, needs="outline")
def contains(items: list[Value], wanted: Value) -> Value:
    if isinstance(wanted, str):
        return wanted in items or (UNKNOWN if UNKNOWN in items else False)
    return anytrue([equal(item, wanted) for item in items])


@function("distinct", _any_list)
def distinct(items: list[Value]) -> Value:
    return ListValue({identity(item): item for item in items}.values())


@function("element", ordered, whole, needs="outline", peeks=True)
def element(items: list[Value], position: int) -> Value:
    if not items:
        raise EvaluationError("element needs a list that is not empty")
    return items[position % len(items)]


@function("flatten", sequence, needs="outline")
def flatten(items: list[Value]) -> Value:
    flat: list[Value] = []

    def add(nested: list[Value]) -> None:
        for item in nested:
            if isinstance(item, list):
                add(item)
            else:
                flat.append(item)

    add(items)
    return UNKNOWN if UNKNOWN in flat else flat  # an unknown item may be a list


@function("index", ordered, present, needs="outline")
def index(items: list[Value], wanted: Value) -> Value:
    for position, item in enumerate(items):
        if same := equal(item, wanted):
            return position if same is True else UNKNOWN
    raise EvaluationError(f"the list does not hold {describe(wanted)}")


@function("keys", mapping, needs="outline", peeks=True, in_context=True)
def keys(run: Evaluation, entries: dict[str, Value]) -> Value:
    run.spend(len(entries))
    return _like(entries, sorted(entries))


@function("values", mapping, needs="outline")
def values(entries: dict[str, Value]) -> Value:
    return _like(entries, [entries[key] for key in sorted(entries)])


@function("lookup", mapping, text, nullable, optional=1, needs="nothing", peeks=True, in_context=True)
def lookup(run: Evaluation, entries: Value, key: Value, *default: Value) -> Value:
    if entries is UNKNOWN or key is UNKNOWN:
        return UNKNOWN
    if key in entries:
        return entries[key]
    if not default:
        raise EvaluationError(f"the map has no key {excerpt(key)}")
    if type(entries) is MapValue and default[0] is not None:
        run.admit([entries, *default])
        try:
            return convert(default[0], common_type(entries.values()) or Type("any"))
        except ConversionError as error:
            raise EvaluationError(error.about("the default of lookup")) from None
    return default[0]


@function("matchkeys", _any_list, _any_list, _any_list)
def matchkeys(items: list[Value], item_keys: list[Value], wanted: list[Value]) -> Value:
    if len(items) != len(item_keys):
        raise EvaluationError("matchkeys needs as many keys as values")
    item_keys, wanted = unify([item_keys, wanted])
    chosen = set(map(identity, wanted))
    return ListValue(item for item, key in zip(items, item_keys, strict=True) if identity(key) in chosen)


@function("merge", rest=lambda value: value if value is None else mapping(value), needs="outline")
def merge(*args: dict[str, Value] | None) -> Value:
    maps = [arg for arg in args if arg is not None]
    merged = {key: item for entries in maps for key, item in entries.items()}
    if maps and all(type(entries) is MapValue for entries in maps):
        element_types = {common_type(entries.values()) for entries in maps if entries}
        if len(element_types) <= 1:
            return MapValue(merged)
    return merged


@function("one", sequence, needs="outline", peeks=True)
def one(items: list[Value]) -> Value:
    if len(items) > 1:
        raise EvaluationError(f"one needs a list of at most one element, not {len(items)}")
    return items[0] if items else None


@function("range", number, number, number, optional=2)
def range_(*args: Number) -> Value:
    start, stop = (0, args[0]) if len(args) == 1 else args[:2]
    step = args[2] if len(args) == 3 else -1 if stop < start else 1
    if step == 0 or (stop - start) * step < 0:
        raise EvaluationError("the step of range must lead from its start to its end")
    count = -((start - stop) // step)
    if count > _MAX_RANGE:
        raise EvaluationError(f"range can give at most {_MAX_RANGE} numbers")
    return ListValue(normalize(start + step * position) for position in range(count))


@function("reverse", sequence, needs="outline")
def reverse(items: list[Value]) -> Value:
    return _like(items, items[::-1])


def _combine(sets: tuple[list[Value], ...], operation: Callable[..., set[Hashable]]) -> Value:
    members = [{identity(item): item for item in items} for items in unify(list(sets))]
    kept = operation(*map(set, members))
    return make_set(item for items in members for key, item in items.items() if key in kept)


function("setintersection", _any_set, rest=_any_set)(lambda *sets: _combine(sets, set.intersection))
function("setsubtract", _any_set, _any_set)(lambda *sets: _combine(sets, set.difference))
function("setunion", _any_set, rest=_any_set)(lambda *sets: _combine(sets, set.union))


@function("setproduct", sequence, sequence, rest=sequence, needs="outline", in_context=True)
def setproduct(run: Evaluation, *args: list[Value]) -> Value:
    if not all(args):
        return SetValue() if SetValue in map(type, args) else ListValue()
    check_items(len(args) * math.prod(map(len, args)))
    rows = ListValue(map(list, itertools.product(*map(unify, args))))
    run.admit(rows)
    return make_set(rows) if SetValue in map(type, args) else rows


@function("slice", ordered, whole, whole, needs="outline")
def slice_(items: list[Value], start: int, end: int) -> Value:
    if not 0 <= start <= end <= len(items):
        raise EvaluationError(f"a list of length {len(items)} has no slice from {start} to {end}")
    return _like(items, items[start:end])


@function("sort", texts)
def sort(items: list[str]) -> Value:
    return ListValue(sorted(items))


@function("transpose", of_type(Type("map", Type("list", STRING))))
def transpose(entries: dict[str, Value]) -> Value:
    result = MapValue()
    for key in sorted(entries):
        for item in texts(entries[key]):
            result.setdefault(item, ListValue()).append(key)
    return result


@function("zipmap", texts, ordered, needs="outline")
def zipmap(names: list[Value], items: list[Value]) -> Value:
    if len(names) != len(items):
        raise EvaluationError(f"zipmap needs as many keys as values, not {len(names)} and {len(items)}")
    if not is_known(names):
        return UNKNOWN
    return (MapValue if type(items) is ListValue else dict)(zip(names, items, strict=True))
