import json

from blueprint_compiler.diagnostics import Source, closest, error, text
from blueprint_compiler.diagnostics import json as json_format

VALUES = Source("values.yaml", "vars:\n  machine_type: ct6e\n")
CLUSTER = Source("cluster.yaml", "\n" * 20 + "  slicing: true\n")
FINDING = error(
    "slicing-needs-tpu7x",
    "dynamic slicing is not available on ct6e",
    VALUES.span(22, 26).label('used by node pool "train"'),
    related=[CLUSTER.span(31, 35).label("turned on here")],
    help="use tpu7x-standard-4t",
)


def test_text():
    assert text.render([FINDING]).splitlines() == [
        "error[slicing-needs-tpu7x]: dynamic slicing is not available on ct6e",
        "  --> values.yaml:2:17",
        "   2 |   machine_type: ct6e",
        '     |                 ^^^^ used by node pool "train"',
        "  --> cluster.yaml:21:12",
        "  21 |   slicing: true",
        "     |            ---- turned on here",
        "  help: use tpu7x-standard-4t",
        "",
    ]


def test_json():
    [found] = json.loads(json_format.render([FINDING]))["diagnostics"]
    assert list(found) == ["rule", "severity", "message", "file", "line", "column", "help", "related"]
    assert found["related"] == [{"message": "turned on here", "file": "cluster.yaml", "line": 21, "column": 12}]


def test_users_text_cannot_drive_the_terminal_or_flood_it():
    source = Source("f", "x" * 5000 + "\x1b[2J" + "y" * 5000)
    shown = text.render([error("r", "bad \x1b[31m", source.span(5000, 5004))])
    assert "\x1b" not in shown
    assert len(shown) < 400


def test_only_close_names_are_suggested():
    assert closest("topology", ["type", "tpu_topology"]) == "tpu_topology"
    assert closest("banana", ["type", "tpu_topology"]) is None
