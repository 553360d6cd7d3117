"""GKE: clusters and node pools."""

from tests.support.fake_google.compute import LINK, relative
from tests.support.fake_google.store import Store, UnsupportedError, merge

VERSIONS = ["1.36.1-gke.1000", "1.35.3-gke.1000", "1.34.5-gke.1000", "1.33.9-gke.1000", "1.32.9-gke.1000"]
SELF_LINK = "https://container.googleapis.com/v1/"

# Where the fields of an update land, when that is not the field of the same name.
CLUSTER_FIELDS = {
    "clusterAutoscaling": "autoscaling",
    "masterVersion": "currentMasterVersion",
    "k8sBetaApis": "enableK8sBetaApis",
}
CLUSTER_NETWORK_FIELDS = {
    "datapathProvider",
    "dnsConfig",
    "enableFqdnNetworkPolicy",
    "enableMultiNetworking",
    "gatewayApiConfig",
    "privateIpv6GoogleAccess",
}
PARTIAL_UPDATES = {"addonsConfig", "controlPlaneEndpointsConfig", "monitoringConfig"}
POOL_FIELDS = {"locations": "locations", "nodeVersion": "version", "upgradeSettings": "upgradeSettings"}
# An update wraps these in a message, so that it can tell "empty" from "unchanged".
WRAPPED = {"labels": "labels", "resourceLabels": "labels", "tags": "tags", "taints": "taints"}


def resolve_version(wanted):
    """GKE takes a prefix such as 1.35 for its newest release of that version."""
    if wanted in (None, "", "latest", "-"):
        return VERSIONS[0]
    return next((version for version in VERSIONS if version.startswith(f"{wanted.rstrip('.')}.")), wanted)


class Container:
    def __init__(self, compute, endpoint, ca_certificate):
        self.resources = Store()
        self._compute = compute
        self._endpoint = endpoint
        self._ca_certificate = ca_certificate

    def serve(self, request):
        path, body = request.path, request.body
        match request.method, path.split("/")[4:], request.verb:
            case "GET", ["serverConfig"], _:
                return _server_config()
            case "GET", ["clusters", _], _:
                return {**self.resources[path], "nodePools": self.resources.children(f"{path}/nodePools")}
            case "GET", ["clusters", _, "nodePools"], _:
                return {"nodePools": self.resources.children(path)}
            case "GET", ["clusters", _, "nodePools", _], _:
                return self.resources[path]
            case "POST", ["clusters"], _:
                self.create_cluster(f"{path}/{body['cluster']['name']}", body["cluster"])
            case "POST", ["clusters", _, "nodePools"], _:
                self._create_pool(f"{path}/{body['nodePool']['name']}", body["nodePool"])
            case "PUT", ["clusters", _], _:
                self._update_cluster(path, body["update"])
            case "PUT", ["clusters", _, "nodePools", _], _:
                self._update_pool(path, body)
            case "POST", _, "setSize":
                self._resize(path, body.get("nodeCount", 0))
            case "POST", _, "setManagement" | "setMaintenancePolicy" | "setNetworkPolicy" | "setResourceLabels":
                self.resources[path].update(body)
            case "DELETE", _, _:
                self._delete(path)
            case _:
                raise UnsupportedError(f"{request.method} {path}:{request.verb}")
        return {"name": f"operation-{self.resources.new_id()}", "status": "DONE"}

    def create_cluster(self, path, cluster):
        """Also for tests that need a cluster to exist beforehand."""
        networks = {field: relative(cluster[field]) for field in ("network", "subnetwork") if field in cluster}
        self._use(path, networks.values())
        version = resolve_version(cluster.get("initialClusterVersion"))
        location = path.split("/")[3]
        is_zone = location.count("-") == 2
        filled_in = {
            "status": "RUNNING",
            "selfLink": SELF_LINK + path,
            "location": location,
            "locations": cluster.get("locations") or ([location] if is_zone else [f"{location}-{z}" for z in "abc"]),
            "endpoint": self._endpoint,
            "currentMasterVersion": version,
            "currentNodeVersion": version,
            "masterAuth": {"clusterCaCertificate": self._ca_certificate},
            "legacyAbac": {},
            "networkConfig": networks,
        }
        self.resources.add(path, merge(cluster, filled_in))
        self._create_pool(f"{path}/nodePools/default-pool", {"name": "default-pool"})

    def _create_pool(self, path, pool):
        cluster = self.resources[path.rpartition("/nodePools/")[0]]
        project = path.split("/")[1]
        pool.update(status="RUNNING", selfLink=SELF_LINK + path)
        pool.setdefault("config", {})
        pool.setdefault("locations", cluster["locations"])
        pool["version"] = resolve_version(pool.get("version") or cluster["currentMasterVersion"])
        if policy := pool.get("placementPolicy", {}).get("policyName"):
            region = pool["locations"][0].rpartition("-")[0]
            self._use(path, [f"projects/{project}/regions/{region}/resourcePolicies/{policy.rpartition('/')[2]}"])
        self.resources.add(path, pool)
        self._resize(path, pool.get("initialNodeCount", 0))

    def nodes(self, path):
        """How many a pool has, by zone."""
        groups = map(relative, self.resources[path]["instanceGroupUrls"])
        return {group.split("/")[3]: self._compute.resources[group]["targetSize"] for group in groups}

    def _use(self, path, needed):
        for other in needed:
            self._compute.resources[other]  # refuses if it is missing
        self._compute.users[path] = list(needed)

    def _resize(self, path, count):
        """The provider reads a pool's size from its instance groups, one in each zone."""
        pool = self.resources[path]
        self._drop_groups(pool)
        _, project, _, _, _, cluster, _, name = path.split("/")
        pool["instanceGroupUrls"] = []
        for zone in pool["locations"]:
            group_name = f"gke-{cluster}-{name}"
            group = f"projects/{project}/zones/{zone}/instanceGroupManagers/{group_name}"
            links = {"selfLink": LINK + group, "instanceGroup": LINK + group.replace("GroupManagers", "Groups")}
            self._compute.resources[group] = {"name": group_name, "targetSize": count, **links}
            pool["instanceGroupUrls"].append(LINK + group)

    def _drop_groups(self, pool):
        for link in pool.get("instanceGroupUrls", []):
            self._compute.resources.remove(relative(link))

    def _update_cluster(self, path, update):
        cluster = self.resources[path]
        desired = {key[7].lower() + key[8:]: value for key, value in update.items() if key.startswith("desired")}
        if pool := desired.pop("nodePoolId", None):
            autoscaling = desired.pop("nodePoolAutoscaling", None)
            self._update_pool(f"{path}/nodePools/{pool}", desired)
            if autoscaling is not None:
                self.resources[f"{path}/nodePools/{pool}"]["autoscaling"] = autoscaling
            return
        for field, value in desired.items():
            if field in CLUSTER_NETWORK_FIELDS:
                cluster["networkConfig"][field] = value
            elif field == "locations":  # the API's reference: this updates the locations of all node pools
                cluster[field] = value
                for pool in self.resources.children(f"{path}/nodePools"):
                    self._update_pool(f"{path}/nodePools/{pool['name']}", {field: value})
            elif field == "gcfsConfig":
                cluster["nodePoolDefaults"] = {"nodeConfigDefaults": {field: value}}
            elif field in PARTIAL_UPDATES:
                cluster.setdefault(field, {}).update(value)
            else:
                cluster[CLUSTER_FIELDS.get(field, field)] = (
                    resolve_version(value) if field == "masterVersion" else value
                )

    def _update_pool(self, path, update):
        pool = self.resources[path]
        update = {field: value for field, value in update.items() if field not in ("name", "nodePoolId")}
        for field, value in update.items():
            if field in POOL_FIELDS:
                pool[POOL_FIELDS[field]] = resolve_version(value) if field == "nodeVersion" else value
            elif field == "nodeNetworkConfig":
                merge(pool.setdefault("networkConfig", {}), value)
            else:
                pool["config"][field] = value.get(WRAPPED[field]) if field in WRAPPED else value
        if "locations" in update:
            self._resize(path, self._compute.resources[relative(pool["instanceGroupUrls"][0])]["targetSize"])

    def _delete(self, path):
        for doomed in [other for other in self.resources if f"{other}/".startswith(f"{path}/")]:
            self._drop_groups(self.resources[doomed])
            self._compute.users.pop(doomed, None)
        self.resources.remove(path)


def _server_config():
    channel = {"defaultVersion": VERSIONS[0], "validVersions": VERSIONS}
    return {
        "defaultClusterVersion": VERSIONS[0],
        "validMasterVersions": VERSIONS,
        "validNodeVersions": VERSIONS,
        "channels": [{"channel": name, **channel} for name in ("RAPID", "REGULAR", "STABLE", "EXTENDED")],
    }
