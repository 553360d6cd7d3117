"""Compute Engine: networks and what hangs off them, addresses and resource policies."""

import json

from tests.support.fake_google.store import RefusedError, Store, UnsupportedError, merge

LINK = "https://www.googleapis.com/compute/v1/"
LISTS = {"firewalls", "instanceGroupManagers", "routes"}
SETTERS = {"expandIpCidrRange", "setLabels", "setPrivateIpGoogleAccess"}
REFERENCES = ("network", "subnetwork")


def relative(link):
    return link[link.index("projects/") :] if "projects/" in link else link


class Compute:
    def __init__(self):
        self.resources = Store()
        self.users = {}  # the path of a cluster or node pool -> the paths here that it needs
        self._shared_vpc_hosts = set()

    def serve(self, request):
        path, body = request.path, request.body
        parent, _, last = path.rpartition("/")
        match request.method:
            case "GET" if last in LISTS:
                return {"items": self.resources.children(path)}
            case "GET" if parent == "projects":
                return {"name": last, **({"xpnProjectStatus": "HOST"} if path in self._shared_vpc_hosts else {})}
            case "GET":
                return self.resources[path]
            case "POST" if last in SETTERS:
                self.resources[parent].update(body)
            case "POST" if last == "enableXpnHost":
                self._shared_vpc_hosts.add(parent)
            case "POST" if last == "disableXpnHost":
                self._shared_vpc_hosts.discard(parent)
            case "PATCH" if last == "updatePeering":
                (peering,) = [
                    p for p in self.resources[parent]["peerings"] if p["name"] == body["networkPeering"]["name"]
                ]
                peering.update(body["networkPeering"])
            case "POST" if "name" in body:
                path = f"{path}/{body['name']}"
                self.create(path, body)
            case "PATCH":
                merge(self.resources[path], body)
            case "PUT":
                self.resources[path].update(body)
            case "DELETE":
                self._delete(path)
            case _:
                raise UnsupportedError(f"{request.method} {path}")
        return {"name": f"operation-{self.resources.new_id()}", "status": "DONE", "targetLink": LINK + path}

    def create(self, path, body):
        """Also for tests that need a resource to exist beforehand."""
        number = self.resources.new_id()
        resource = {**body, "id": number, "selfLink": LINK + path, "fingerprint": "AA==", "labelFingerprint": "AA=="}
        for field in REFERENCES:
            if field in body:
                resource[field] = self.resources[relative(body[field])]["selfLink"]
        if "/addresses/" in path:
            resource.setdefault("address", "10.250.0.0" if "prefixLength" in body else f"192.0.2.{int(number) % 250}")
        return self.resources.add(path, resource)

    def _delete(self, path):
        link = json.dumps(self.resources[path]["selfLink"])
        users = [other for other, resource in self.resources.items() if other != path and link in json.dumps(resource)]
        users += [user for user, needed in self.users.items() if path in needed]
        if users:
            raise RefusedError(400, f"{path} is still used by {users[0]}")
        self.resources.remove(path)
