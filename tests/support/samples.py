"""Small blueprints for tests that call the compiler itself, and ways to read its findings."""

import textwrap

from blueprint_compiler import Options, compile_blueprint
from blueprint_compiler.compiler import expand_blueprint
from tests.support.blueprints import Ironwood

SLICING = "enable_dynamic_slicing_for_tpus=true"
PATHWAYS = "enable_pathways_for_tpus=true"

# A module that takes anything and creates nothing, for tests of the language.
PROBE = """
variable "value" {
  type    = any
  default = null
}
variable "items" {
  type    = list(string)
  default = []
}
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 100
    error_message = "size must be under 100."
  }
}
variable "labels" {
  type    = map(string)
  default = {}
}
locals {
  twice = var.size * 2
}
resource "terraform_data" "this" {
  input = var.value
}
output "value" { value = var.value }
output "items" { value = var.items }
output "twice" { value = local.twice }
output "id" { value = terraform_data.this.id }
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def ironwood(folder, change=None):
    """ironwood.yaml after `change(blueprint, settings by module id)` has edited it as data."""
    blueprint = Ironwood()
    if change:
        change(blueprint.data, {module["id"]: module["settings"] for module in blueprint.modules})
    return blueprint.write(folder)


def add_pool(blueprint, name, **settings):
    settings = {"name": name, "zones": ["us-central1-c"], "auto_upgrade": True, **settings}
    pool = {"id": name, "source": "modules/compute/gke-node-pool", "use": ["cluster", "account"], "settings": settings}
    blueprint["deployment_groups"][0]["modules"].append(pool)


def probes(folder, modules, variables="", top=""):
    """A blueprint of probe modules. `modules` is YAML in which `@` stands for the probe's source."""
    write(folder / "probe/main.tf", PROBE)
    body = textwrap.dedent(modules).strip("\n").replace("source: @", "source: ./probe")
    variables = textwrap.indent(textwrap.dedent(variables).strip("\n"), "  ")
    head = f"blueprint_name: b\nvars:\n  deployment_name: d\n{variables}\n{top}\n"
    groups = "" if body.startswith("- group") else "- group: g\n  modules:\n"
    return write(
        folder / "blueprint.yaml", f"{head}deployment_groups:\n{groups}{textwrap.indent(body, '  ' * bool(groups))}\n"
    )


def expanded(path, *variables, **options):
    return expand_blueprint(path, Options(variables=variables, **options))


def compiled(path, *variables, **options):
    return compile_blueprint(path, Options(variables=variables, **options))


def rules_of(compilation):
    return [diagnostic.rule for diagnostic in compilation.diagnostics]


def quoted(label):
    """The text that a finding underlines, as far as the end of its first line."""
    span = label.span
    return span.source.line(span.line)[span.column - 1 : span.end_column - 1 if span.end_line == span.line else None]
