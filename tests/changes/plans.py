"""Many modules in one deployment, to set real Terraform's plan beside bpc's verdicts."""

import json
import re

import yaml

from blueprint_compiler.changes.json import document_of
from blueprint_compiler.changes.real_plan import summarise
from blueprint_compiler.compiler import expand_blueprint
from tests.changes.edits import ZONE
from tests.support.blueprints import run_bpc
from tests.support.rollouts import stand_in_charts
from tests.support.terraform import Terraform

VALIDATION = re.compile(r"^  validation \{\n.*?^  \}\n", re.MULTILINE | re.DOTALL)
BOOKKEEPING = re.compile(r"\.(terraform_data|random_id)\.")


def write_modules(path, modules, plane):
    # Every cluster here is the same API server. Saying so spares Terraform two provider processes for each.
    access = {
        "host": f"https://{plane.address}",
        "token": plane.token,
        "cluster_ca_certificate": plane.ca_file.read_text(),
    }
    configurations = {"google": {"project": "bpc-test-project"}, "helm": {"kubernetes": access}, "kubernetes": access}
    place = {"project_id": "bpc-test-project", "region": "us-central1", "zone": ZONE}
    blueprint = {
        "blueprint_name": "edits",
        "vars": place | {"deployment_name": "edits", "chart_sources": stand_in_charts(path.parent / "charts")},
        "terraform_providers": {
            name: {"source": f"hashicorp/{name}", "version": ">= 3", "configuration": configuration}
            for name, configuration in configurations.items()
        },
        "deployment_groups": [{"group": "primary", "modules": modules}],
    }
    path.write_text(yaml.safe_dump(json.loads(json.dumps(blueprint))))
    return path


def built(blueprint, google):
    """The modules' validations are most of Terraform's work here, and have no say in a plan that passes them."""
    out = blueprint.parent / "out"
    modules = expand_blueprint(blueprint).checked().modules.values()
    rejections = [f"{each.id}: {rejection.message}" for each in modules for rejection in each.rejections]
    assert not rejections, rejections
    run_bpc("build", blueprint, "-o", out, "--emit", "hcl", "-l", "IGNORE", "--force")
    for variables in out.rglob("variables.tf"):
        variables.write_text(VALIDATION.sub("", variables.read_text()))
    return Terraform(out / "edits" / "primary", google).init()


def planned_actions(plan):
    return {
        key: action.replace("delete", "destroy") for key, action in plan.actions.items() if not BOOKKEEPING.search(key)
    }


def summary_of(plan, blueprint):
    """The changes that `bpc plan` would report."""
    report = summarise("primary", plan.data, expand_blueprint(blueprint).fleet)
    return document_of([report])["changes"]


def by_address(changes):
    """The gravest action on each resource, leaving out those that change nothing."""
    real = [change for change in reversed(changes) if change["action"] != "ignored"]
    return {
        resource["address"]: change["action"]
        for change in real
        for resource in change["resources"]
        if resource["address"]
    }


def within(actions, prefix):
    return {address: action for address, action in actions.items() if address.startswith(f"module.{prefix}")}
