"""Requests to a Kubernetes API server, on plain dictionaries."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import urllib3

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.names import JOBSET_GROUP
from blueprint_compiler.version import __version__

from .routes import Route, open_pool

Object = dict[str, Any]

_CONNECT_SECONDS, _READ_SECONDS = 10, 60
_PAGE_SIZE = 500
_HELP = {
    401: "log in again, for example with `gcloud auth login`",
    403: "ask the cluster's administrator for that permission",
}


class Kind(NamedTuple):
    """A Kubernetes kind, as the path of a request names it."""

    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = ("namespaces", namespace) if namespace else ()
        steps = (*scope, self.plural, *filter(None, [name]))
        return "/".join((root, self.api_version, *(quote(step, safe="") for step in steps)))


NODES = Kind("v1", "nodes")
PODS = Kind("v1", "pods")
CONFIG_MAPS = Kind("v1", "configmaps")
EVENTS = Kind("v1", "events")
SERVICE_ACCOUNTS = Kind("v1", "serviceaccounts")
NAMESPACES = Kind("v1", "namespaces")
DEPLOYMENTS = Kind("apps/v1", "deployments")
JOBS = Kind("batch/v1", "jobs")
PRIORITY_CLASSES = Kind("scheduling.k8s.io/v1", "priorityclasses")
JOBSETS = Kind(f"{JOBSET_GROUP}/v1alpha2", "jobsets")
SLICES = Kind("accelerator.gke.io/v1beta1", "slices")


class ApiRefusal(EnvironmentFailure):
    """The server answered with an error: `code` is the HTTP status, and `detail` is what it said."""

    def __init__(self, code: int, detail: str) -> None:
        super().__init__(f"the cluster answered {code}: {detail}", help=_HELP.get(code))
        self.code = code
        self.detail = detail


class KubernetesApi:
    def __init__(
        self, route: Route, authorization: Callable[[], str | None], headers: Sequence[tuple[str, str]] = ()
    ) -> None:
        """`authorization` gives that header anew for each request. `headers` go with every request."""
        self._authorization = authorization
        self._headers = headers
        self._pool = open_pool(route)
        self._served: dict[str, list[Object]] = {}
        self.address = route.address

    def preferred_version(self, group: str) -> str | None:
        """For example `kueue.x-k8s.io/v1beta2`; None if the group is not installed."""
        found = self._json_if_present(f"/apis/{group}")
        return found["preferredVersion"]["groupVersion"] if found else None

    def find_kind(self, api_version: str, name: str) -> tuple[Kind, bool] | None:
        """A kind such as `ClusterQueue`, and whether its objects are in namespaces. None if it is not served."""
        served = self._served.get(api_version)
        if not served or all(each["kind"] != name for each in served):
            found = self._json_if_present(f"{'/apis' if '/' in api_version else '/api'}/{quote(api_version)}")
            served = self._served[api_version] = [e for e in (found or {}).get("resources", ()) if "/" not in e["name"]]
        return next(((Kind(api_version, e["name"]), e["namespaced"]) for e in served if e["kind"] == name), None)

    def items(
        self, kind: Kind, namespace: str | None = None, *, labels: str | None = None, fields: str | None = None
    ) -> list[Object]:
        """The objects of a kind, in all namespaces by default. A kind that is not installed is refused with 404."""
        found: list[Object] = []
        query = {"limit": _PAGE_SIZE, "labelSelector": labels, "fieldSelector": fields}
        while True:
            page = self._json("GET", kind.path(namespace), query)
            header = {"apiVersion": kind.api_version, "kind": page["kind"].removesuffix("List")}
            found += ({**header, **item} for item in page["items"] or ())
            if not (token := page["metadata"].get("continue")):
                return found
            query["continue"] = token

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Object | None:
        return self._json_if_present(kind.path(namespace, name))

    def create(self, kind: Kind, item: Object, *, dry_run: bool = False) -> Object:
        """Create an object. A field that its kind does not have is refused, not dropped."""
        query = {"fieldValidation": "Strict", "fieldManager": "bpc", "dryRun": "All" if dry_run else None}
        return self._json("POST", kind.path(item["metadata"].get("namespace")), query, item)

    def replace(self, kind: Kind, item: Object, *, dry_run: bool = False) -> Object:
        """Write back an object that was read. It is refused with 409 if the object has changed since."""
        query = {"fieldManager": "bpc", "dryRun": "All" if dry_run else None}
        return self._json("PUT", kind.path(item["metadata"].get("namespace"), item["metadata"]["name"]), query, item)

    def delete(self, kind: Kind, item: Object) -> None:
        """Delete the object that was read, never a newer one of the same name. One that has gone is no error."""
        metadata = item["metadata"]
        options = {"propagationPolicy": "Background", "preconditions": {"uid": metadata["uid"]}}
        try:
            self._json("DELETE", kind.path(metadata.get("namespace"), metadata["name"]), body=options)
        except ApiRefusal as refusal:
            if refusal.code != 404:
                raise

    def log_lines(self, pod: Object, container: str, *, follow: bool, tail: int | None = None) -> Iterator[str]:
        path = PODS.path(pod["metadata"]["namespace"], pod["metadata"]["name"]) + "/log"
        query = {"container": container, "follow": "true" if follow else None, "tailLines": tail}
        with self._reply("GET", path, query, read_seconds=None if follow else _READ_SECONDS) as reply:
            pending = b""
            for chunk in reply.stream():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from (line.decode(errors="replace") for line in lines)
            if pending:
                yield pending.decode(errors="replace")

    def _json_if_present(self, path: str) -> Object | None:
        try:
            return self._json("GET", path)
        except ApiRefusal as refusal:
            if refusal.code != 404:
                raise
            return None

    def _json(self, method: str, path: str, query: Mapping[str, Any] | None = None, body: Any = None) -> Object:
        with self._reply(method, path, query or {}, body) as reply:
            found = _parsed(reply.data)
        if found is None:
            raise EnvironmentFailure(f"{self.address} does not answer like a Kubernetes API server")
        return found

    @contextmanager
    def _reply(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any],
        body: Any = None,
        read_seconds: int | None = _READ_SECONDS,
    ) -> Iterator[Any]:
        headers = urllib3.HTTPHeaderDict(self._headers)
        headers.update({"Content-Type": "application/json", "User-Agent": f"bpc/{__version__}"})
        if authorization := self._authorization():
            headers["Authorization"] = authorization
        given = urlencode({key: value for key, value in query.items() if value is not None})
        try:
            reply = self._pool.request(
                method,
                self.address + path + (f"?{given}" if given else ""),
                body=None if body is None else json.dumps(body),
                headers=headers,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=read_seconds),
                retries=urllib3.Retry(total=3, connect=0, read=1, other=0, redirect=0, raise_on_status=False),
                preload_content=False,
            )
            try:
                if reply.status >= 300:
                    raise ApiRefusal(reply.status, (_parsed(reply.data) or {}).get("message") or str(reply.reason))
                yield reply
            finally:
                reply.close()
                reply.release_conn()
        except urllib3.exceptions.HTTPError as failure:
            raise EnvironmentFailure(
                f"cannot reach the cluster at {self.address}: {_cause(failure)}",
                help="check the network, and that this address is among the cluster's authorized networks",
            ) from None


def _parsed(data: bytes) -> Object | None:
    try:
        found = json.loads(data)
    except ValueError:
        return None
    return found if isinstance(found, dict) else None


def _cause(failure: Exception) -> str:
    cause = failure.reason if isinstance(failure, urllib3.exceptions.MaxRetryError) else failure
    if isinstance(cause, urllib3.exceptions.NewConnectionError):
        return getattr(cause.__cause__, "strerror", None) or "the connection failed"
    if isinstance(cause, urllib3.exceptions.TimeoutError):
        return "it did not answer in time"
    if isinstance(cause, urllib3.exceptions.SSLError):
        return f"TLS failed: {cause}"
    return "the proxy failed" if isinstance(cause, urllib3.exceptions.ProxyError) else "the connection broke"
