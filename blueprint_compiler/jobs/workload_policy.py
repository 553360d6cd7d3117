"""The workload policy from which auto-provisioning makes a job's nodes, for machines that cannot do without one."""

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.hardware.places import region_of
from blueprint_compiler.kube.records import records, text
from blueprint_compiler.remote.google import Google, NoAnswer, path
from blueprint_compiler.remote.google_session import GoogleSession

_SECONDS = 15


def find_policy(project: str, location: str, topology: str) -> str | None:
    """The first by name of the region's policies for that topology. Those for dynamic slicing form no slice."""
    resource = path("compute", "v1", "projects", project, "regions", region_of(location), "resourcePolicies")
    try:
        pages = Google(GoogleSession(), _SECONDS).pages("compute", resource, maxResults=500)
    except NoAnswer as refusal:
        raise EnvironmentFailure(refusal.message) from None
    suitable = (
        text(policy, "name")
        for page in pages
        for policy in records(page, "items")
        if text(policy, "workloadPolicy", "acceleratorTopology") == topology
        and text(policy, "workloadPolicy", "acceleratorTopologyMode") != "PROVISION_ONLY"
    )
    return min(suitable, default=None)
