"""Adds a cluster to a kubeconfig. The entry holds no secret: bpc fetches a short-lived token when one is needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.files.writing import write_file
from blueprint_compiler.remote.cluster_access import ClusterName

EXEC_VERSION = "client.authentication.k8s.io/v1"

_MAP, _LIST, _NULL = (f"tag:yaml.org,2002:{name}" for name in ("map", "seq", "null"))
_TRUST = ("certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify", "tls-server-name")


class Added(NamedTuple):
    file: Path
    context: str
    previous: str | None  # the context that was current, if it was another


def kubeconfig_file(given: str | None) -> Path:
    """Of the files in KUBECONFIG, the first that exists: its entries win over the others'."""
    listed = [given] if given else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(os.path.expanduser(each)) for each in [each for each in listed if each] or ["~/.kube/config"]]
    return next((path for path in paths if path.exists()), paths[0])


def add_context(file: Path, name: ClusterName, server: dict[str, str], namespace: str | None) -> Added:
    """Under the name that gcloud would give it. The YAML is edited as a tree, so other values keep their spelling."""
    context, user = f"gke_{'_'.join(name)}", f"bpc_{'_'.join(name)}"
    # -P keeps the folder in which kubectl happens to run off Python's path.
    words = ["-P", "-m", "blueprint_compiler", "credentials", "--token"]
    plugin = {"apiVersion": EXEC_VERSION, "command": sys.executable, "args": words, "interactiveMode": "Never"}
    plugin["installHint"] = "bpc has moved or gone. Run `bpc credentials` again."
    with _locked(file):
        is_new, root = not file.exists(), _read(file)
        previous = _text(root, "current-context")
        cluster = _entry(file, root, "cluster", context)
        authority = server.get("certificate-authority-data")
        # The same cluster may have been given its private address, or a tunnel. One that was made again has neither.
        if not authority or _text(cluster, "certificate-authority-data") != authority or not _text(cluster, "server"):
            cluster.value[:] = [pair for pair in cluster.value if pair[0].value not in _TRUST]
            _set(cluster, {key: value for key, value in server.items() if value})
        credentials = _entry(file, root, "user", user)
        credentials.value.clear()
        _set(credentials, {"exec": plugin})
        entry = _entry(file, root, "context", context)
        _set(entry, {"cluster": context, "user": user})
        _set(entry, {"namespace": namespace} if namespace and not _text(entry, "namespace") else {})
        _set(root, {"current-context": context})
        root.flow_style = False
        write_file(file, yaml.serialize(root, allow_unicode=True, width=1 << 30).encode())
        if is_new:
            file.chmod(0o600)
    return Added(file, context, previous if previous != context else None)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """With the lock that kubectl takes."""
    lock = file.with_name(f"{file.name}.lock")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock.touch(0o600, exist_ok=False)
    except FileExistsError:
        advice = f"try again; if no kubectl or gcloud is running, delete {lock}"
        raise EnvironmentFailure(f"another program is changing {file}", help=advice) from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _read(file: Path) -> yaml.MappingNode:
    root = None
    if file.exists():
        try:
            with file.open("rb") as stream:  # an error in a stream quotes no line, and so no token
                root = yaml.compose(stream, yaml.SafeLoader)
        except yaml.YAMLError as failure:
            raise _damaged(file, " ".join(str(failure).split())) from None
    root = root or _node({"apiVersion": "v1", "kind": "Config"})
    if not isinstance(root, yaml.MappingNode) or not any(_get(root, key) for key in ("contexts", "clusters", "kind")):
        raise _damaged(file, "it is not shaped like a kubeconfig")
    if _text(root, "kind") not in (None, "Config"):
        raise _damaged(file, "it is not a kubeconfig")
    return root


def _damaged(file: Path, cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(f"left {file} as it is: {cause}", help="mend it, or name another file with --kubeconfig")


def _entry(file: Path, root: yaml.MappingNode, kind: str, name: str) -> yaml.MappingNode:
    """The fields of the cluster, user or context of that name, which is added if it is missing."""
    listed = _get(root, f"{kind}s")
    if listed is None or listed.tag == _NULL:
        _set(root, {f"{kind}s": []})
        listed = _get(root, f"{kind}s")
    if listed is None or listed.tag != _LIST or any(each.tag != _MAP for each in listed.value):
        raise _damaged(file, f"its {kind}s are not a list of entries")
    if (item := next((each for each in listed.value if _text(each, "name") == name), None)) is None:
        listed.value.append(item := _node({"name": name}))
    listed.flow_style = False  # type: ignore[attr-defined]
    old = _get(item, kind)
    fields = yaml.MappingNode(_MAP, list(old.value) if old and old.tag == _MAP else [])  # a copy, in case of an alias
    _set(item, {kind: fields})
    return fields


def _node(value: Any) -> Any:
    """Every text is quoted, since kubectl reads more words as numbers than PyYAML does."""
    if isinstance(value, dict):
        return yaml.MappingNode(_MAP, [(_key(key), _node(each)) for key, each in value.items()])
    if isinstance(value, list):
        return yaml.SequenceNode(_LIST, [_node(each) for each in value])
    return value if isinstance(value, yaml.Node) else yaml.ScalarNode("tag:yaml.org,2002:str", value, style='"')


def _key(name: str) -> yaml.ScalarNode:
    return yaml.ScalarNode("tag:yaml.org,2002:str", name)


def _get(mapping: yaml.Node, key: str) -> yaml.Node | None:
    return next((value for name, value in mapping.value if name.value == key), None)


def _text(mapping: yaml.Node, key: str) -> str | None:
    found = _get(mapping, key)
    return found.value or None if isinstance(found, yaml.ScalarNode) and found.tag != _NULL else None


def _set(mapping: yaml.Node, values: dict[str, Any]) -> None:
    for key, value in values.items():
        index = next((i for i, pair in enumerate(mapping.value) if pair[0].value == key), len(mapping.value))
        mapping.value[index : index + 1] = [(_key(key), _node(value))]
