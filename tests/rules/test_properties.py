"""What must hold whatever value is put wherever in the clean blueprint."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blueprint_compiler.compiler import compile_blueprint
from blueprint_compiler.diagnostics import has_errors, text
from tests.support.blueprints import Ironwood

UNKNOWN = "$(jsondecode(timestamp()))"
ODD_VALUES = [None, "", "x", "é²", "TODO", 0, -1, 1.5, 10**30, True, False, [], [{}], {"a": 1}, "0.0.0.0/0", UNKNOWN]


def routes(value, route=()):
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*route, step)
        if isinstance(item, dict | list):
            yield from routes(item, (*route, step))


ROUTES = [route for module in Ironwood().modules for route in routes(module["settings"], (module["id"],))]


def compiled_with(changes, folder):
    blueprint = Ironwood("combined")
    for (module, *steps, last), value in sorted(changes, key=lambda change: -len(change[0])):
        holder = blueprint.settings(module)
        for step in steps:
            holder = holder[step]
        holder[last] = value
    return compile_blueprint(blueprint.write(folder))


@pytest.mark.parametrize("route", [route for route in ROUTES if len(route) > 2], ids=lambda r: ".".join(map(str, r)))
def test_a_value_known_only_at_apply_draws_no_finding(route, tmp_path):
    found = compiled_with([(route, UNKNOWN)], tmp_path).diagnostics
    assert not found, text.render(found)


@settings(max_examples=40)
@given(changes=st.lists(st.tuples(st.sampled_from(ROUTES), st.sampled_from(ODD_VALUES)), min_size=1, max_size=3))
def test_what_a_module_rejects_always_leaves_an_error(changes, tmp_path):
    compilation = compiled_with(changes, tmp_path)
    rejected = any(module.rejections for module in compilation.fleet.modules.values())
    assert has_errors(compilation.diagnostics) or not rejected
