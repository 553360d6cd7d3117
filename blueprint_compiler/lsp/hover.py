"""What the word under the cursor means, and what it comes to, in Markdown."""

import re
from collections.abc import Callable, Iterator

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Route, Scalar
from blueprint_compiler.blueprint.formulas import recognise
from blueprint_compiler.blueprint.nodes import references
from blueprint_compiler.blueprint.secrets import gives_away_a_secret
from blueprint_compiler.blueprint.variables import evaluate
from blueprint_compiler.compiler import MAX_STEPS
from blueprint_compiler.diagnostics import Diagnostic, count, has_errors, listing
from blueprint_compiler.fleet import Fleet, Pool
from blueprint_compiler.fleet.folding import Lookup
from blueprint_compiler.hardware import Catalog

from .choices import allowed_words, describe_machine
from .expressions import Expression, expression_at
from .outline import Role, Word
from .schemas import schema_at
from .subject import Subject, WrittenModule

_LONGEST_VALUE = 2000  # characters
_SENSITIVE = "(sensitive)"
_UNKNOWN = "(not known yet)"


def hover(subject: Subject, line: int, column: int) -> tuple[Word, str] | None:
    word = subject.outline(subject.path).at(line, column)
    if word is None:
        return None
    if expression := expression_at(word, column):
        word, parts = expression.word, _of_expression(subject, expression)
    elif module := subject.module_meant(word):
        parts = _of_module(subject, module)
    else:
        parts = _of_key(subject, word) if word.role is Role.KEY else _of_value(subject, word)
    text = "\n\n".join(filter(None, parts))
    if text and subject.left_out:
        lines = listing(f"line {number + 1}" for number in sorted(subject.left_out))
        text += f"\n\nThe file has an error, so this is worked out without {lines}."
    return (word, text) if text else None


def _of_expression(subject: Subject, expression: Expression) -> Iterator[str]:
    whole, reference = expression.word, expression.reference()
    text = whole.text
    if subject.lines[whole.line].count('\\"') and '"' not in text.replace('\\"', ""):  # within YAML's double quotes
        text = text.replace('\\"', '"')
    yield _by_deployment(subject, lambda fleet: _equation(fleet, text))
    if reference:
        if (alone := f"$({reference.text})") != text and not text.startswith("(("):
            yield _by_deployment(subject, lambda fleet: _equation(fleet, alone))
        name, _, rest = reference.text.partition(".")
        code = subject.code_of(subject.module_named(name))
        if code and (output := code.interface.outputs.get(rest.partition(".")[0])):
            yield output.description


def _of_module(subject: Subject, module: WrittenModule) -> Iterator[str]:
    yield _block(module.source)
    yield _pools(subject, module)


def _of_key(subject: Subject, word: Word) -> Iterator[str]:
    node = schema_at(subject, word.route)
    yield node.get("description", "")
    module, inner = subject.setting_at(word.route) or (None, ())
    code = subject.code_of(module)
    if len(inner) > 1 and code and "description" not in node and (declared := code.interface.inputs.get(str(inner[0]))):
        yield f"Part of `{declared.name}`: {declared.description}"
    if "default" in node:
        yield f"Default: `{' '.join(_written(hcl.from_json(node['default'])).split())}`"
    if (words := allowed_words(subject, word.route)) and words != ["true", "false"]:
        yield f"It takes {listing((f'`{each}`' for each in words), 'or')}."
    if word.route[0] == "vars" and len(word.route) == 2:
        yield _by_deployment(subject, lambda fleet: _equation(fleet, f"$(vars.{word.text})"))


def _of_value(subject: Subject, word: Word) -> Iterator[str]:
    name = _last_key(word.route)
    if name.endswith(("machine_type", "machine_types")):
        catalog = next((fleet.catalog for fleet in subject.fleets.values()), Catalog())
        machine = catalog.machine(word.text)
        yield describe_machine(machine) if machine.recognised else ""
    if (module := subject.module_around(word.route)) and re.search(
        r"(^source|machine_type|topology|slices|count)$", name
    ):
        yield _pools(subject, module)


def _last_key(route: Route) -> str:
    return next((step for step in reversed(route) if isinstance(step, str)), "")


def _by_deployment(subject: Subject, describe: Callable[[Fleet], str]) -> str:
    """One description, or one for each deployment if they differ."""
    texts = {target: describe(fleet) for target, fleet in subject.fleets.items()}
    if len(set(texts.values())) <= 1 and len(texts) in (0, len(subject.targets)):
        return next(iter(texts.values()), "")
    parts = [f"For `{target}`:\n\n{text}" for target, text in texts.items() if text]
    if parts and (others := len(subject.targets) - len(texts)):
        parts.append(f"Not shown: {count(others, 'other deployment')}.")
    return "\n\n".join(parts)


def _equation(fleet: Fleet, text: str) -> str:
    """`$(...) = value`, or nothing for an expression that has a fault, which a finding explains."""
    blueprint, variables, modules = fleet.blueprint, fleet.blueprint.variables, fleet.modules
    report: list[Diagnostic] = []
    scope = variables.scope(Lookup(lambda name: Lookup(modules[name].output) if name in modules else hcl.UNKNOWN))
    try:
        with hcl.budget(MAX_STEPS):
            node = variables.resolve(recognise(Scalar(text, blueprint.span), report), report, outputs_allowed=True)
            value = evaluate(node, scope, report)
    except hcl.BudgetExhausted:
        return ""
    is_secret = gives_away_a_secret("\n".join(_texts(value)), blueprint)
    for name, output, *_ in (each.path for each in references(node, "module")):
        if str(name) not in modules:
            return ""
        if (declared := modules[str(name)].interface.outputs.get(str(output))) and declared.sensitive:
            is_secret = True
    if has_errors(report):
        return ""
    shown = _SENSITIVE if is_secret else _written(value)
    return _block(f"{text} = {shown[:_LONGEST_VALUE]}{'...' * (len(shown) > _LONGEST_VALUE)}")


def _texts(value: hcl.Value) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    else:
        yield str(value)


def _written(value: hcl.Value) -> str:
    if hcl.is_known(value):
        return hcl.format_expression(hcl.from_value(value))
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_written(each)}" for key, each in value.items()) + " }"
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list) else _UNKNOWN


def _block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _pools(subject: Subject, module: WrittenModule) -> str:
    """Those that a module makes or places, or all of a cluster's."""
    name = module.id.text if module.id else None

    def describe(fleet: Fleet) -> str:
        pools = (
            pool
            for cluster in fleet.clusters
            for pool in cluster.pools
            if name in (cluster.id, pool.module.id) or (pool.policy and pool.policy.id == name)
        )
        return "\n\n".join(map(_of_pool, pools))

    return _by_deployment(subject, describe)


def _of_pool(pool: Pool) -> str:
    text = f"Pool `{pool.id}`: {_between(pool.min_nodes, pool.max_nodes, 'host')}"
    if pool.machine:
        text += f" of `{pool.machine.name}`"
    if pool.device:
        least = None if pool.min_nodes is None else pool.min_devices
        text += f", {_between(least, pool.max_devices, 'chip' if pool.is_tpu else 'GPU')}"
    if pool.topology and pool.copies is not None:
        text += f", in {count(pool.copies, 'cube' if pool.sliced else 'slice')} of {pool.topology}"
    return text + "."


def _between(least: int | None, most: int | None, noun: str) -> str:
    if least is None or most is None:
        return f"an unknown number of {noun}s"
    return count(most, noun) if least == most else f"{least:,} to {count(most, noun)}"
