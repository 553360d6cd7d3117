"""Which rules `destroy --robust` takes for GKE's leftovers."""

from blueprint_compiler.operations.firewalls import delete_rules, leftover_rules
from blueprint_compiler.operations.state import State, Stored
from blueprint_compiler.remote.google_session import GoogleSession
from tests.support.fake_google import FakeGoogle

GLOBAL = "projects/p/global"


def stored(kind, *, is_managed=True, **values):
    return Stored(
        f"module.net.google_compute_{kind}.this", f"google_compute_{kind}", is_managed, {"project": "p", **values}
    )


def test_only_in_an_empty_network_that_the_state_created(monkeypatch):
    rules = {"gke-a-all": "ours", "by-hand": "ours", "gke-in-state": "ours", "gke-b": "ours-2", "gke-c": "found"}
    state = [stored("network", name="ours"), stored("network", name="gone"), stored("firewall", name="gke-in-state")]
    state.append(stored("network", name="found", is_managed=False))
    with FakeGoogle() as google:
        for name, value in google.environment.items():
            monkeypatch.setenv(name, value)
        for name in set(rules.values()):
            google.compute.create(f"{GLOBAL}/networks/{name}", {"name": name})
        for name, network in rules.items():
            google.compute.create(
                f"{GLOBAL}/firewalls/{name}", {"name": name, "network": f"{GLOBAL}/networks/{network}"}
            )
        session = GoogleSession()

        found = leftover_rules(session, State(state, {}))
        assert {rule.name: rule.is_gkes for rule in found} == {"gke-a-all": True, "by-hand": False}
        assert (
            leftover_rules(session, State([*state, stored("subnetwork", network=f"{GLOBAL}/networks/ours")], {})) == []
        )
        google.compute.resources[f"{GLOBAL}/networks/ours"]["subnetworks"] = ["someone else's"]
        assert leftover_rules(session, State(state, {})) == []

        for _ in range(2):
            delete_rules(session, found[:1])
        assert {path.rpartition("/")[2] for path in google.existing() if "/firewalls/" in path} == rules.keys() - {
            "gke-a-all"
        }
