"""The examples that open the guides to jobs, status and doctor print what those pages show."""

import json
import re
import shlex

from tests.jobs.servers import serving
from tests.status.test_status import run_pods, wait_for_line
from tests.support.cubes import cubes, hosts_of, save, tpu_slice
from tests.support.kube_api import true_condition
from tests.support.tools import ROOT


def example(page):
    """The words of each of its bpc commands, and the output that it shows."""
    commands, shown = re.search(
        r"```sh\n(.*?)```\n\n```text\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S
    ).groups()
    return [shlex.split(line)[1:] for line in commands.splitlines() if line.startswith("bpc ")], shown


def assert_shows(shown, printed):
    """Times differ from run to run, and a line that ends in ... has been cut."""
    shown, printed = (
        [" ".join(re.sub(r"\d{4}-\S+Z|\b(\d+m)?\d+s\b", "TIME", line).split()) for line in text.splitlines()]
        for text in (shown, printed)
    )
    cut = [
        line[: len(want) - 3] + "..." if want.endswith("...") else line
        for want, line in zip(shown, printed, strict=True)
    ]
    assert cut == shown


def run_controllers(stack):
    """They run beside the cluster here, so these Deployments stand for them."""
    for name, version in (("kueue", "v0.18.2"), ("jobset", "v0.12.0")):
        spec = {"containers": [{"name": "manager", "image": f"{name}:{version}"}], "nodeName": "system-0"}
        template = {"metadata": {"labels": {"app": name}}, "spec": spec}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        stack.api.create(
            "deployments", {"metadata": {"name": f"{name}-controller-manager"}, "spec": spec}, "kueue-system"
        )

    def ready():
        for pod in stack.api.list("pods", "kueue-system"):
            stack.api.set_status("pods", pod, {"phase": "Running", "conditions": [true_condition("Ready")]})
        return all(each["status"].get("readyReplicas") for each in stack.api.list("deployments"))

    stack.wait("the controllers", ready)


def test_the_examples_of_jobs_and_status(bpc, stack, two_teams, tmp_path, monkeypatch):
    config = json.loads(stack.kubeconfig.read_text())
    config["clusters"][0]["name"] = config["contexts"][0]["context"]["cluster"] = "gke_my-project_us-east5_trillium"
    (tmp_path / "config").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    record = {"status": "RUNNING", "currentMasterVersion": "1.36.1-gke.1200000", "releaseChannel": {"channel": "RAPID"}}
    with serving(lambda *_: (200, record)) as port:
        monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "token")
        monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER", f"http://127.0.0.1:{port}/")
        (first, second, listing), shown = example("jobs.md")
        printed = bpc(*first).out
        run_pods(stack, 8)
        printed += bpc(*second).out
        wait_for_line(stack, 1)
        stack.wait("Kueue's reason", lambda: "couldn't" in bpc(*listing).out)
        assert_shows(shown, printed + bpc(*listing).out)

        run_controllers(stack)
        (status,), shown = example("status.md")
        assert_shows(shown, bpc(*status).out)
    stack.clear_jobs()


def test_doctors_example(bpc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fleet = cubes(6)
    fleet[2].state("DEGRADED")
    fleet[3].break_host(3)
    whole, part = [cube.join("train-0").id() for cube in fleet[:2]], [fleet[4].id("2x2x4")]
    slices = [
        tpu_slice("train-0", "4x4x8", whole, workload="jobset-train-0a1b2"),
        tpu_slice("serve-0", "2x2x4", part, "ACTIVATING", workload="jobset-serve-3c4d5"),
    ]
    save(tmp_path / "nodes.json", hosts_of(fleet))
    save(tmp_path / "slices.json", slices)
    (words,), shown = example("doctor.md")
    assert bpc(*words).out == shown
