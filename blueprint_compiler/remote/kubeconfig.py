"""Reading kubeconfig files, merged as kubectl merges them."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml

from .routes import Route

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class KubeconfigError(Exception):
    """What is wrong with a kubeconfig, in words for the user."""


class Entry(NamedTuple):
    """A cluster, a context or a user. Its paths are relative to `folder`, that of the file in which it stands."""

    fields: dict[str, Any]
    folder: Path

    def content(self, key: str) -> bytes | None:
        """What `KEY-data` holds, or else the file that `KEY` names."""
        if data := self.fields.get(f"{key}-data"):
            try:
                return base64.b64decode(data)
            except ValueError:
                raise KubeconfigError(f"{key}-data is not base64") from None
        return (self.folder / self.fields[key]).read_bytes() if self.fields.get(key) else None


class Kubeconfig(NamedTuple):
    clusters: dict[str, Entry]
    contexts: dict[str, Entry]
    users: dict[str, Entry]
    current: str | None

    def cluster_and_user(self, context: str) -> tuple[Entry, Entry]:
        """A context whose user is not listed is anonymous."""
        fields, folder = self.contexts[context]
        if (cluster := self.clusters.get(str(fields.get("cluster")))) is None:
            raise KubeconfigError(f'it does not list the cluster of context "{context}"')
        if not cluster.fields.get("server"):
            raise KubeconfigError(f'cluster "{fields["cluster"]}" has no server')
        return cluster, self.users.get(str(fields.get("user")), Entry({}, folder))


def read_kubeconfig(files: str) -> Kubeconfig:
    """`files` is a list like KUBECONFIG. The first file to set something wins, and a missing file is passed over."""
    paths = [os.path.expanduser(path) for path in files.split(os.pathsep)]
    documents = {Path(path).absolute(): _document(path) for path in paths if os.path.exists(path)}
    if documents and all(document is None for document in documents.values()):
        raise KubeconfigError("it is empty")
    merged: dict[str, dict[str, Entry]] = {"cluster": {}, "context": {}, "user": {}}
    current = None
    for path, document in documents.items():
        if document is None:
            continue
        current = current or document.get("current-context")
        for kind, entries in merged.items():
            for item in document.get(f"{kind}s") or ():
                entries.setdefault(str(item["name"]), Entry(dict(item.get(kind) or {}), path.parent))
    return Kubeconfig(merged["cluster"], merged["context"], merged["user"], str(current) if current else None)


def _document(path: str) -> Any:
    with open(path, "rb") as stream:  # an error in a stream quotes no line, and so no token
        return yaml.safe_load(stream)


def pod_kubeconfig() -> Kubeconfig | None:
    """Inside a pod, the way to its own cluster as its service account."""
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    if not (host and port and (SERVICE_ACCOUNT / "token").exists()):
        return None
    name, namespace = "in-cluster", SERVICE_ACCOUNT / "namespace"
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    context = {
        "cluster": name,
        "user": name,
        "namespace": namespace.read_text().strip() if namespace.exists() else None,
    }
    return Kubeconfig(
        clusters={name: Entry({"server": server, "certificate-authority": "ca.crt"}, SERVICE_ACCOUNT)},
        contexts={name: Entry(context, SERVICE_ACCOUNT)},
        users={name: Entry({"tokenFile": "token"}, SERVICE_ACCOUNT)},
        current=name,
    )


def route_to(cluster: Entry) -> Route:
    address = cluster.fields["server"].rstrip("/")
    return Route(
        address,
        authority=cluster.content("certificate-authority") if address.startswith("https") else None,
        verify=not cluster.fields.get("insecure-skip-tls-verify"),
        server_name=cluster.fields.get("tls-server-name"),
        proxy=cluster.fields.get("proxy-url"),
    )


def impersonation(user: Entry) -> list[tuple[str, str]]:
    """The headers with which a user acts as another."""
    fields = user.fields
    parts = (("as", "User"), ("as-uid", "Uid"))
    headers = [(f"Impersonate-{part}", fields[key]) for key, part in parts if fields.get(key)]
    headers += (("Impersonate-Group", group) for group in fields.get("as-groups") or ())
    for key, values in (fields.get("as-user-extra") or {}).items():
        headers += ((f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values)
    return [(name, str(value)) for name, value in headers]
