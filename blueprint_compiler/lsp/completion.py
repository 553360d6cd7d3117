"""What could be typed at the cursor."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Route
from blueprint_compiler.library import builtin_sources

from .choices import choices_at
from .expressions import Expression, expression_at
from .outline import Role, Word, word_being_typed
from .schemas import schema_at
from .subject import Subject, WrittenModule


class Kind(Enum):
    KEY = auto()
    VALUE = auto()
    MODULE = auto()
    VARIABLE = auto()
    FUNCTION = auto()


class Offer(NamedTuple):
    text: str
    kind: Kind
    detail: str = ""
    documentation: str = ""
    suffix: str = ""  # inserted after the text


def complete(subject: Subject, line: int, column: int) -> tuple[Word, list[Offer]] | None:
    """The word to replace and the offers for it, the likeliest first. The editor filters them by what is typed."""
    word = word_being_typed(subject.lines, line, column)
    if word is None:
        return None
    if expression := expression_at(word, column):
        if expression.offset < 2 or expression.is_in_string() or not expression.word.text.startswith("$("):
            return None
        *before, last = expression.typed_names()
        return word._replace(text=last, start=column - len(last)), list(_names(subject, expression, before))
    if word.role is Role.KEY:
        return word, list(_keys(subject, word.route[:-1], line))
    offers = list(_values(subject, word))
    if word.role is Role.EITHER and not word.text.endswith(":"):
        offers += (offer._replace(suffix=": ") for offer in _keys(subject, word.route, line))
    return word, offers


def _keys(subject: Subject, route: Route, line: int) -> Iterator[Offer]:
    """Those that the map does not have yet, the required settings first."""
    offers = {
        name: Offer(name, Kind.KEY, documentation=node.get("description", ""))
        for name, node in schema_at(subject, route)["properties"].items()
    }
    setting = subject.setting_at(route)
    if setting and not setting[1] and (code := subject.code_of(setting[0])):
        required = [name for name in offers if code.interface.inputs[name].required]
        offers = {name: offers.pop(name)._replace(detail="required") for name in required} | offers
    elif route == ("vars",) and not subject.is_blueprint:
        names = subject.outline(subject.blueprint).keys(route)
        offers = {name: Offer(name, Kind.VARIABLE, f"in {subject.blueprint.name}") for name in names} | offers
    elif route == ("pins",):
        offers = {offer.text: offer for offer in _modules(subject.modules)}
    written = {name for name, key in subject.outline(subject.path).keys(route).items() if key.line != line}
    return (offer for name, offer in offers.items() if name not in written)


def _values(subject: Subject, word: Word) -> Iterator[Offer]:
    module = subject.module_around(word.route)
    match word.route:
        case ("deployment_groups", _, "modules", _, "source"):
            yield from (Offer(source, Kind.MODULE) for source in builtin_sources())
        case ("deployment_groups", _, "modules", _, "use", int()):
            listed = subject.outline(subject.path).values(word.route[:5])
            used = {each.text for each in listed if (each.line, each.start) != (word.line, word.start)}
            yield from (offer for offer in _modules(_reachable(subject, word.route)) if offer.text not in used)
        case ("deployment_groups", _, "modules", _, "use") if word.role is Role.VALUE:
            yield from (offer._replace(text=f"[{offer.text}]") for offer in _modules(_reachable(subject, word.route)))
        case ("deployment_groups", _, "modules", _, "outputs", int(), *rest) if rest in ([], ["name"]):
            yield from _outputs(subject, module)
        case route:
            yield from (Offer(choice.text, Kind.VALUE, choice.detail) for choice in choices_at(subject, route))


def _names(subject: Subject, expression: Expression, before: list[str]) -> Iterator[Offer]:
    """What can follow the names in `before`, inside `$(...)`."""
    route = expression.word.route
    modules = _reachable(subject, route) if route[4:5] == ("settings",) else []
    variables = [name for name in subject.variables if route[:2] != ("vars", name)]
    match before:
        case []:
            yield from (Offer(f"vars.{name}", Kind.VARIABLE) for name in variables)
            yield from _modules(modules)
            yield from (Offer(name, Kind.FUNCTION) for name in sorted({*hcl.FUNCTION_NAMES, "ghpc_stage"}))
        case ["vars"]:
            yield from (Offer(name, Kind.VARIABLE) for name in variables)
        case ["vars", name, *rest]:
            maps = (
                subject.outline(place.path).keys(("vars", name, *rest)) for place in subject.variables.get(name, ())
            )
            yield from (Offer(key, Kind.KEY) for key in dict.fromkeys(key for keys in maps for key in keys))
        case [name] if (module := subject.module_named(name)) in modules:
            yield from _outputs(subject, module)


def _reachable(subject: Subject, route: Route) -> list[WrittenModule]:
    """The other modules of the same group, and those of earlier groups."""
    group = route[1] if isinstance(route[1], int) else -1
    return [module for module in subject.modules if module.route != route[:4] and int(module.route[1]) <= group]


def _modules(modules: list[WrittenModule]) -> Iterator[Offer]:
    return (Offer(module.id.text, Kind.MODULE, module.source) for module in modules if module.id)


def _outputs(subject: Subject, module: WrittenModule | None) -> Iterator[Offer]:
    code = subject.code_of(module)
    for name, output in sorted(code.interface.outputs.items()) if code else ():
        yield Offer(name, Kind.VARIABLE, documentation=output.description)
