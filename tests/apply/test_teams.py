"""The example with teams, through real Terraform and Helm."""

import shutil

from tests.support.blueprints import EXAMPLES, run_bpc, to_yaml
from tests.support.releases import assert_no_drift
from tests.support.terraform import Terraform


def test_each_team_gets_the_account_and_the_volume_and_keeps_its_namespace(google, plane, charts, tmp_path):
    folder = shutil.copytree(EXAMPLES / "teams", tmp_path / "teams")
    blueprint = folder / "cluster.yaml"
    local = {"vars": {"chart_sources": charts}, "terraform_backend_defaults": {"type": "local"}}
    (folder / "test.yaml").write_text(to_yaml(local))
    (folder / "common.yaml").write_text((folder / "common.yaml").read_text().partition("terraform_backend")[0])

    def deploy(emit):
        layers = [word for name in ("common.yaml", "envs/dev.yaml", "test.yaml") for word in ("-d", folder / name)]
        run_bpc("build", blueprint, *layers, "-o", tmp_path, "--emit", emit, "--force")
        return Terraform(tmp_path / "dev" / "primary", google).init()

    def teams_with(plural, name):
        found = (item["metadata"] for item in plane.api.list(plural))
        return {each["namespace"] for each in found if each["name"] == name} - {"default"}

    deploy("hcl").apply()
    everyone = {"research", "prod", "notebooks"}
    assert teams_with("localqueues", "user-queue") == teams_with("persistentvolumeclaims", "data") == everyone
    assert teams_with("serviceaccounts", "workload-identity-k8s-sa") == everyone

    # Every module also gets a new id, which must cost nothing.
    text = blueprint.read_text().replace("          notebooks:", "          # notebooks:")
    for name in ("cluster", "tpu", "bucket", "queue"):
        text = text.replace(f"- id: {name}\n", f"- id: new-{name}\n    renamed_from: {name}\n")
    blueprint.write_text(text.replace("use: [cluster", "use: [new-cluster").replace(", bucket]", ", new-bucket]"))
    terraform = deploy("cdktf")
    lost = {address for address, action in terraform.plan().actions.items() if action != "update"}
    assert lost and all('["notebooks"]' in address for address in lost), lost
    terraform.run("apply", terraform.group / ".terraform" / "saved.plan")
    assert teams_with("localqueues", "user-queue") == {"research", "prod"}
    assert_no_drift(terraform.group)
    assert "deletionTimestamp" not in plane.api.get("namespaces", "notebooks")["metadata"]
