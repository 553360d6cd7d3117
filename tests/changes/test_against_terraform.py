"""bpc's verdicts beside those of real Terraform and the real providers, after an apply to the loopback Google API."""

import json
import re
from types import SimpleNamespace

import pytest

from blueprint_compiler.changes.provider import DEPENDS_ON_VALUES, assumed_release, resource_type
from tests.changes.edits import EDITS, FULLY_SET, SHARED
from tests.changes.plans import built, by_address, planned_actions, summary_of, within, write_modules
from tests.support.blueprints import run_bpc
from tests.support.control_plane import crds, running_control_plane
from tests.support.fake_google import FakeGoogle

pytestmark = pytest.mark.xdist_group("changes")

PREFIXES = {title: f"e{number}-" for number, title in enumerate(EDITS)}
DISTURBED = "disturbed-"


def prefixed(modules, prefix):
    return json.loads(re.sub(r"(?<!\w)@", prefix, json.dumps(modules)))


def write_blueprint(folder, version, plane):
    modules = SHARED + prefixed(FULLY_SET, DISTURBED)
    for title, edit in EDITS.items():
        modules += prefixed(getattr(edit, version), PREFIXES[title])
    return write_modules(folder / f"{version}.yaml", modules, plane)


def disturb(attributes, path):
    """Give one argument in a resource's state another value. False if the resource has none."""
    name, _, rest = path.partition(".")
    value = attributes.get(name)
    if rest:
        return sum(disturb(block, rest) for block in (value if isinstance(value, list) else ())) > 0
    if isinstance(value, bool):
        attributes[name] = not value
    elif isinstance(value, int | float):
        attributes[name] = value + 1
    elif isinstance(value, str):
        attributes[name] = value + ("0" if value.isdigit() else "x")
    elif isinstance(value, list):
        attributes[name] = [*value, "x"]
    elif isinstance(value, dict) and value:
        attributes[name] = {key: f"{item}x" for key, item in value.items()}
    return attributes.get(name) != value


def disturb_state(path):
    """The arguments that were given other values: all that are there, and that the table says are updated in place."""
    state, disturbed = json.loads(path.read_text()), set()
    for resource in state["resources"]:
        kind = resource["type"]
        if resource["module"].startswith(f"module.{DISTURBED}") and kind.startswith("google_"):
            paths = [each for each in resource_type(kind).updates if (kind, each) not in DEPENDS_ON_VALUES]
            for instance in resource["instances"]:
                disturbed |= {(kind, each) for each in paths if disturb(instance["attributes"], each)}
    path.write_text(json.dumps(state))
    return disturbed


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Applies the old version, and plans the new one."""
    folder = tmp_path_factory.mktemp("edits")
    with running_control_plane(tmp_path_factory.mktemp("plane")) as plane, FakeGoogle(plane) as google:
        plane.install_crds(crds("kueue"))
        old, new = (write_blueprint(folder, version, plane) for version in ("old", "new"))
        terraform = built(old, google)
        terraform.apply("-parallelism=40")
        disturbed = disturb_state(terraform.group / "terraform.tfstate")
        plan = built(new, google).plan("-refresh=false")
    return SimpleNamespace(old=old, new=new, plan=plan, disturbed=disturbed, group=terraform.group)


@pytest.fixture(scope="module")
def planned(trial):
    return planned_actions(trial.plan)


@pytest.fixture(scope="module")
def changes(trial):
    return json.loads(run_bpc("diff", trial.old, trial.new, "--format", "json", "-l", "IGNORE"))["changes"]


@pytest.mark.parametrize("title", EDITS)
def test_the_verdict_on_each_resource_is_that_of_the_plan(title, planned, changes):
    prefix = PREFIXES[title]
    assert within(by_address(changes), prefix) == within(planned, prefix)

    own = [change for change in reversed(changes) if change["module"].startswith(prefix)]
    assert {change["module"].removeprefix(prefix): change["action"] for change in own} == EDITS[title].expected


def test_the_summary_of_the_real_plan_is_as_grave_as_the_comparison(trial, changes):
    def gravity(found):
        own = [change for change in found if change["level"] and not change["module"].startswith(DISTURBED)]
        return {(change["module"], change["action"], change["level"], change["lost_chips"]) for change in own}

    assert gravity(summary_of(trial.plan, trial.new)) == gravity(changes)


def test_what_no_edit_touches_stays(planned, changes):
    edited = re.compile(rf"module\.(e\d+-|{DISTURBED})")
    assert [address for address in (*planned, *by_address(changes)) if not edited.match(address)] == []


def test_the_report_names_the_provider_that_planned(trial):
    lock = (trial.group / ".terraform.lock.hcl").read_text()
    version = re.search(r'hashicorp/google" \{\s+version\s+= "(.+)"', lock)[1]
    assert assumed_release() == f"hashicorp/google {version}"


def test_no_argument_that_the_table_updates_replaces_its_resource(trial, planned):
    forcing = {address: trial.plan.changes[address].get("replace_paths") for address in within(planned, DISTURBED)}
    assert {address: paths for address, paths in forcing.items() if paths} == {}
    assert set(within(planned, DISTURBED).values()) == {"update"}
    assert len(trial.disturbed) > 100
