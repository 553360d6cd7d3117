"""Buckets, Filestore and Lustre instances, and the private connection that the last two use."""

from tests.support.fake_google.store import PROJECT_NUMBER, Store, UnsupportedError, merge

SERVER_ADDRESS = "10.250.0.2"


def _finished(response):
    return {"name": "operations/finished", "done": True, "response": response}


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
            case "GET", ["b", _]:
                return self.resources[path]
            case "PATCH", ["b", _]:
                return merge(self.resources[path], body)
            case "DELETE", ["b", _]:
                return self.resources.remove(path)
            case "GET", ["b", _, "o" | "anywhereCaches"]:
                return {"items": []}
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
    def __init__(self):
        self.resources = Store()

    def serve(self, request):
        path, body = request.path, request.body
        match request.method, path.split("/"):
            case "GET", ["services", _, "connections"]:
                return {"connections": self.resources.children(f"{path}/{_network_name(request.query['network'])}")}
            case "POST" | "PATCH", ["services", service, "connections", *_] if "network" in body:
                peering = service.replace(".", "-")
                key = f"services/{service}/connections/{_network_name(body['network'])}/{peering}"
                self.resources[key] = {**body, "peering": peering, "service": f"services/{service}"}
                return _finished(self.resources[key])
            case "POST", ["services", service, "connections", peering]:
                network = _network_name(body["consumerNetwork"])
                return _finished(self.resources.remove(f"services/{service}/connections/{network}/{peering}"))
        raise UnsupportedError(f"{request.method} {path}")


def _network_name(path):
    return path.rpartition("/")[2]
