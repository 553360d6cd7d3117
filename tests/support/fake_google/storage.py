"""Buckets, Filestore and Lustre instances, and the private connection that the last two use."""

from tests.support.fake_google.store import PROJECT_NUMBER, Store, UnsupportedError, merge

SERVER_ADDRESS = "10.250.0.2"


def _finished(response):
    """An operation that is done already, so that its link is never followed."""
    return {"name": "operations/finished", "selfLink": "http://127.0.0.1:9/", "done": True, "response": response}


class Buckets:
    def __init__(self, iam):
        self.resources = Store()
        self._iam = iam

    def serve(self, request):
        path, body = request.path, request.body
        match request.method, path.split("/"):
            case "POST", ["b"]:
                bucket = {"storageClass": "STANDARD", **body, "id": body["name"], "projectNumber": PROJECT_NUMBER}
                return self.resources.add(f"b/{body['name']}", bucket | {"location": body["location"].upper()})
            case "POST", ["b", bucket, "anywhereCaches"]:
                cache = {**body, "anywhereCacheId": body["zone"], "bucket": bucket, "state": "running"}
                cache["name"] = f"projects/_/buckets/{bucket}/anywhereCaches/{body['zone']}"
                return _finished(self.resources.add(f"{path}/{body['zone']}", cache))
            case "POST", ["b", _, "anywhereCaches", _, "disable"]:
                return self.resources.remove(path.removesuffix("/disable"))
            case "GET", ["b", _] | ["b", _, "anywhereCaches", _]:
                return self.resources[path]
            case "PATCH", ["b", _]:
                return merge(self.resources[path], body)
            case "DELETE", ["b", _]:
                return self.resources.remove(path)
            case "GET", ["b", _, "o" | "anywhereCaches"]:
                return {"items": self.resources.children(path)}
            case "GET", ["b", _, "iam"]:
                return self._iam.policy(path)
            case "PUT", ["b", _, "iam"]:
                self._iam.set_policy(path, body)
                return self._iam.policy(path)
        raise UnsupportedError(f"{request.method} {path}")


class FileSystems:
    """Filestore and Managed Lustre, whose APIs have the same shape."""

    def __init__(self):
        self.resources = Store()

    def serve(self, request):
        path, body = request.path, request.body
        match request.method, path.split("/")[4:]:
            case "POST", ["instances"]:
                name = f"{path}/{request.query['instanceId']}"
                for network in body.get("networks", []):
                    network["ipAddresses"] = [SERVER_ADDRESS]
                if "filesystem" in body:
                    body["mountPoint"] = f"{SERVER_ADDRESS}@tcp:/{body['filesystem']}"
                return _finished(self.resources.add(name, {**body, "name": name}))
            case "GET", ["instances", _]:
                return self.resources[path]
            case "PATCH", ["instances", _]:
                return _finished(merge(self.resources[path], body))
            case "DELETE", ["instances", _]:
                return _finished(self.resources.remove(path))
        raise UnsupportedError(f"{request.method} {path}")


class ServiceNetworking:
    def __init__(self, compute):
        self.resources = Store()
        self._compute = compute

    def serve(self, request):
        path, body = request.path, request.body
        service = path.split("/")[1]
        peering = service.replace(".", "-")
        name = (body.get("network") or body.get("consumerNetwork") or request.query["network"]).rpartition("/")[2]
        connections = f"services/{service}/connections/{name}"
        # The request has the project's number where Compute has its id, so the network is found by name alone.
        (network,) = [found for key, found in self._compute.resources.items() if key.endswith(f"/networks/{name}")]
        if request.method == "GET":
            return {"connections": self.resources.children(connections)}
        others = [found for found in network.get("peerings", []) if found["name"] != peering]
        if "consumerNetwork" in body:
            network["peerings"] = others
            return _finished(self.resources.remove(f"{connections}/{peering}"))
        network["peerings"] = [*others, {"name": peering, "state": "ACTIVE"}]
        self.resources[f"{connections}/{peering}"] = {**body, "peering": peering, "service": f"services/{service}"}
        return _finished(self.resources[f"{connections}/{peering}"])
