"""Finding a cluster: in the user's kubeconfig, or by its name in Google's Container API. No file is rewritten."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml

from blueprint_compiler.diagnostics import EnvironmentFailure, UsageError, did_you_mean, listing

from .google_session import GoogleApiError, GoogleSession
from .kubeconfig import Entry, Kubeconfig, KubeconfigError, impersonation, pod_kubeconfig, read_kubeconfig, route_to
from .kubernetes_api import KubernetesApi
from .logins import client_certificate, google_login, log_in

_HOW_TO_CONNECT = "pass --cluster, --location and --project, or --kubeconfig FILE"
_DEFAULT_FILE = "~/.kube/config"


class ClusterName(NamedTuple):
    """What identifies a GKE cluster in Google's APIs."""

    project: str
    location: str
    cluster: str

    @classmethod
    def of_context(cls, name: str) -> ClusterName | None:
        """The cluster behind a kubeconfig entry that gcloud wrote."""
        found = re.fullmatch(r"gke_([^_]+)_([^_]+)_([^_]+)", name)
        return cls(*found.groups()) if found else None

    @property
    def path(self) -> str:
        return "projects/{}/locations/{}/clusters/{}".format(*(quote(part, safe=":") for part in self))


class NoSuchCluster(EnvironmentFailure):
    """GKE answered, and has no cluster of that name."""


class Connection(NamedTuple):
    """A cluster's API server, and what was learnt about the cluster while finding it."""

    api: KubernetesApi
    label: str  # what to call the cluster in messages
    name: ClusterName | None  # None if nothing says which GKE cluster this is
    namespace: str | None = None  # the kubeconfig context's, if it has one
    description: dict[str, Any] | None = None  # the Container API's, if that is how the cluster was found


def connect(
    *,
    kubeconfig: str | None = None,
    context: str | None = None,
    project: str | None = None,
    location: str | None = None,
    cluster: str | None = None,
) -> Connection:
    """Connect to the named context, else to the named cluster, else to the kubeconfig's current context.

    A named cluster is reached through its kubeconfig entry if it has one, since that may hold a proxy or a private
    endpoint. The current context, which may be another cluster, stands in for it only in a file that was named too.
    In a pod that has no kubeconfig and names no cluster, the pod's own cluster is the current one.
    """
    name = ClusterName(project, location, cluster) if project and location and cluster else None
    files = kubeconfig or os.environ.get("KUBECONFIG") or _DEFAULT_FILE
    if kubeconfig and not os.path.exists(os.path.expanduser(kubeconfig)):
        raise UsageError(f"--kubeconfig: {kubeconfig} does not exist")
    with _reading(files):
        config = read_kubeconfig(files)
        if files == _DEFAULT_FILE and not (config.contexts or context or cluster):
            config = pod_kubeconfig() or config
    if context or not cluster:
        return _from_kubeconfig(config, files, context, name)
    if entry := _context_of(config, project, location, cluster):
        return _from_kubeconfig(config, files, entry, name)
    if kubeconfig:
        connection = _from_kubeconfig(config, files, None, name)
        if connection.name and name and connection.name != name:
            raise UsageError(f"{kubeconfig} leads to {connection.name.path}, not to {name.path}")
        if connection.name and connection.name.cluster != cluster:
            raise UsageError(f'{kubeconfig} leads to cluster "{connection.name.cluster}", not to "{cluster}"')
        return connection
    if name is None:
        missing = [flag for flag, value in (("--project", project), ("--location", location)) if not value]
        raise UsageError(
            f'the kubeconfig has no single context for cluster "{cluster}", and finding it needs {listing(missing)}',
            help="save them once with `bpc job config set project NAME` and `bpc job config set location NAME`",
        )
    return _from_container_api(name)


def describe_cluster(name: ClusterName, session: GoogleSession) -> dict[str, Any]:
    """The Container API's record of a cluster: its endpoint, node pools and auto-provisioning limits."""
    try:
        return session.get("container", f"v1/{name.path}")
    except GoogleApiError as failure:
        if failure.code != 404:
            raise
        raise NoSuchCluster(
            f'project {name.project} has no cluster "{name.cluster}" in {name.location}',
            help="the location of a regional cluster is its region, and that of a zonal cluster is its zone",
        ) from None


def _from_container_api(name: ClusterName) -> Connection:
    session = GoogleSession()
    return connect_directly(name, describe_cluster(name, session), google_login(lambda: session).authorization)


def server_of(name: ClusterName, description: dict[str, Any]) -> dict[str, str]:
    """The `cluster` of a kubeconfig entry, from the Container API's record."""
    endpoints = description.get("controlPlaneEndpointsConfig", {})
    by_dns = endpoints.get("dnsEndpointConfig", {})
    # The DNS endpoint has a publicly trusted certificate, and is open to addresses outside the authorized networks.
    if by_dns.get("endpoint") and (by_dns.get("allowExternalTraffic") or not description.get("endpoint")):
        return {"server": f"https://{by_dns['endpoint']}"}
    if description.get("endpoint"):
        authority = description.get("masterAuth", {}).get("clusterCaCertificate")
        return {"server": f"https://{description['endpoint']}", "certificate-authority-data": authority}
    raise EnvironmentFailure(f'cluster "{name.cluster}" has no endpoint yet: it is {description.get("status")}')


def connect_directly(
    name: ClusterName, description: dict[str, Any], authorization: Callable[[], str | None]
) -> Connection:
    """Without a kubeconfig. `authorization` gives that header for each request."""
    try:
        api = KubernetesApi(route_to(Entry(server_of(name, description), Path())), authorization)
    except (KubeconfigError, ssl.SSLError):
        raise EnvironmentFailure(f'cannot read the certificate that Google gives for "{name.cluster}"') from None
    return Connection(api, name.cluster, name, description=description)


def _from_kubeconfig(config: Kubeconfig, files: str, wanted: str | None, name: ClusterName | None) -> Connection:
    contexts = config.contexts
    chosen = wanted or config.current
    if not contexts:
        raise EnvironmentFailure(f"found no cluster: there is no kubeconfig context in {files}", help=_HOW_TO_CONNECT)
    if chosen is None or chosen not in contexts:
        problem = f'no context "{chosen}"' if chosen else "no current context"
        choices = f"pass --context with one of {listing(contexts, 'or')}"
        raise UsageError(f"{files} has {problem}", help=did_you_mean(chosen or "", contexts, choices))
    with _reading(files):
        cluster, user = config.cluster_and_user(chosen)
        login, route = log_in(user, cluster, chosen), route_to(cluster)
        if route.address.startswith("https"):
            route = route._replace(certificate=login.certificate or client_certificate(user))
        api = KubernetesApi(route, login.authorization, impersonation(user))
    entry = contexts[chosen].fields
    name = ClusterName.of_context(str(entry.get("cluster"))) or name
    return Connection(api, name.cluster if name else chosen, name, entry.get("namespace"))


def _context_of(config: Kubeconfig, project: str | None, location: str | None, cluster: str) -> str | None:
    """The context that leads to the cluster, if all that might do so agree on which cluster that is."""
    matches = {}
    for context, entry in config.contexts.items():
        target = str(entry.fields.get("cluster"))
        found = ClusterName.of_context(target)
        if target == cluster or (found and found == (project or found.project, location or found.location, cluster)):
            matches[context] = target
    if len(set(matches.values())) != 1:
        return None
    return config.current if config.current in matches else next(iter(matches))


@contextmanager
def _reading(files: str) -> Iterator[None]:
    """Say what is wrong with a kubeconfig. Its fields are not checked one by one, so a wrong type surfaces in use."""
    try:
        yield
    except (KubeconfigError, yaml.YAMLError) as failure:
        cause = " ".join(str(failure).split())
    except ssl.SSLError:
        cause = "a certificate or a key in it is not PEM, is encrypted, or does not match the other"
    except OSError as failure:
        cause = f"cannot read {failure.filename}: {failure.strerror}"
    except (AttributeError, KeyError, TypeError, ValueError):
        cause = "it is not shaped like one"
    else:
        return
    raise EnvironmentFailure(f"cannot use the kubeconfig {files}: {cause}", help=_HOW_TO_CONNECT)
