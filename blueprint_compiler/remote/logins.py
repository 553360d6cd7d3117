"""How a kubeconfig's user proves who they are. A renewed token is kept in memory only."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import urllib3

from blueprint_compiler.diagnostics import EnvironmentFailure

from .google_session import GoogleSession
from .kubeconfig import Entry, KubeconfigError
from .routes import Certificate, Route, open_pool

_MARGIN = timedelta(minutes=1)  # a token is renewed this long before it expires
_AT_ONCE = datetime.fromtimestamp(0, UTC)
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"
_PLUGIN_HELP = "GKE's entries need gke-gcloud-auth-plugin on PATH, and `gcloud auth login`"
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class Grant(NamedTuple):
    """An Authorization header, a client certificate, both or neither."""

    authorization: str | None = None
    expiry: datetime | None = None
    certificate: Certificate | None = None

    @property
    def expired(self) -> bool:
        return self.expiry is not None and self.expiry - _MARGIN <= datetime.now(UTC)


class Login:
    """A user's credentials. They are first fetched here, so that a failure comes before any request."""

    def __init__(self, fetch: Callable[[], Grant], held: Grant | None = None) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._grant = held if held and not held.expired else fetch()
        self.certificate = self._grant.certificate

    def authorization(self) -> str | None:
        """The header's value for a request that is sent now."""
        with self._lock:
            if self._grant.expired:
                self._grant = self._fetch()
            return self._grant.authorization


def google_login(session: Callable[[], GoogleSession], held: Grant | None = None) -> Login:
    """`session` is called only once `held` has expired. It renews its own token, so it is asked for each request."""
    return Login(lambda: _bearer(session().access_token(), _AT_ONCE), held)


def log_in(user: Entry, cluster: Entry, context: str) -> Login:
    """The first that the user has of an auth-provider, a token, a token file, a plugin and a password."""
    fields = user.fields
    provider = fields.get("auth-provider") or {}
    settings = Entry(dict(provider.get("config") or {}), user.folder)
    if provider.get("name") == "gcp":
        return _gcp_login(settings.fields, context)
    if provider.get("name") == "oidc" and settings.fields:
        token = settings.fields.get("id-token")
        return Login(partial(_from_openid, settings), _openid_grant(token) if token else None)
    if fields.get("token"):
        return Login(partial(_bearer, fields["token"]))
    if fields.get("tokenFile"):
        return Login(partial(_from_file, user.folder / fields["tokenFile"]))
    if fields.get("exec"):
        return Login(partial(_from_plugin, user, cluster, context))
    if "username" in fields and "password" in fields:
        return Login(partial(Grant, _basic(fields["username"], fields["password"])))
    return Login(Grant)


def client_certificate(user: Entry) -> Certificate | None:
    chain = user.content("client-certificate")
    return Certificate(chain, user.content("client-key") or b"") if chain else None


def _bearer(token: object, expiry: datetime | None = None) -> Grant:
    text = str(token).strip()
    if not (text.isascii() and text.isprintable()):
        raise EnvironmentFailure("the token for the cluster holds a line break or a character outside ASCII")
    return Grant(f"Bearer {text}" if text else None, expiry)


def _basic(name: object, password: object) -> str:
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


def _moment(written: object) -> datetime | None:
    if not written:
        return None
    moment = datetime.fromisoformat(str(written))
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _from_file(path: Path) -> Grant:
    """It is read for each request, since the kubelet replaces such files."""
    try:
        return _bearer(path.read_text(errors="replace"), _AT_ONCE)
    except OSError as failure:
        raise EnvironmentFailure(f"cannot read the token file {path}: {failure.strerror}") from None


def _from_plugin(user: Entry, cluster: Entry, context: str) -> Grant:
    """See "client-go credential plugins" in Kubernetes' documentation."""
    plugin = user.fields["exec"]
    if not (plugin.get("command") and plugin.get("apiVersion")):
        raise KubeconfigError(f'the credential plugin of context "{context}" needs a command and an apiVersion')
    interactive = sys.stdout.isatty() and plugin.get("interactiveMode") != "Never"
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        extensions = {each["name"]: each.get("extension") for each in cluster.fields.get("extensions") or ()}
        spec["cluster"] = cluster.fields | {"config": extensions.get(_PLUGIN_EXTENSION)}
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    variables = {each["name"]: str(each["value"]) for each in plugin.get("env") or ()}
    variables["KUBERNETES_EXEC_INFO"] = json.dumps(request, default=str)
    words = [plugin["command"], *(plugin.get("args") or ())]
    printed = _run(words, context, variables, user.folder, interactive=interactive)
    try:
        answer = json.loads(printed)
        if answer["apiVersion"] != plugin["apiVersion"]:
            raise _plugin_failed(context, f"it answered in {answer['apiVersion']}, not in {plugin['apiVersion']}")
        status = answer["status"]
        grant = _bearer(status.get("token") or "", _moment(status.get("expirationTimestamp")))
        if chain := status.get("clientCertificateData"):
            grant = grant._replace(certificate=Certificate(chain.encode(), status["clientKeyData"].encode()))
    except _WRONG_SHAPE:
        raise _plugin_failed(context, "what it printed is not an ExecCredential") from None
    if not (grant.authorization or grant.certificate):
        raise _plugin_failed(context, "it gave neither a token nor a certificate")
    return grant


def _run(
    words: list[Any], context: str, variables: dict[str, str], folder: Path | None = None, *, interactive: bool = False
) -> bytes:
    try:
        done = subprocess.run(
            [str(word) for word in words],
            cwd=folder,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=None if interactive else subprocess.PIPE,
            shell=sys.platform == "win32",  # where plugins are often .cmd files
        )
    except OSError as failure:
        raise _plugin_failed(context, f"cannot run {words[0]}: {failure.strerror}") from None
    if done.returncode:
        said = " ".join((done.stderr or b"").decode(errors="replace").split())
        raise _plugin_failed(context, f"{words[0]} ended with status {done.returncode}" + (f": {said}" if said else ""))
    return done.stdout


def _plugin_failed(context: str, cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(f'the credential plugin of context "{context}" failed: {cause}', help=_PLUGIN_HELP)


def _gcp_login(settings: dict[str, Any], context: str) -> Login:
    """The entries that gcloud wrote before Kubernetes 1.26."""
    held = _bearer(settings["access-token"], _moment(settings.get("expiry"))) if "access-token" in settings else None
    if command := settings.get("cmd-path"):
        words = [command, *settings["cmd-args"].split()] if "cmd-args" in settings else command.split()
        return Login(partial(_from_gcloud, words, context), held)
    return google_login(cache(GoogleSession), held)


def _from_gcloud(words: list[str], context: str) -> Grant:
    printed = _run(words, context, {})
    try:
        credential = json.loads(printed)["credential"]
        return _bearer(credential["access_token"], _moment(credential["token_expiry"]))
    except _WRONG_SHAPE:
        raise _plugin_failed(context, "it printed no token") from None


def _openid_grant(token: str) -> Grant:
    """A token whose expiry cannot be read is left for the server to judge."""
    expiry = None
    with suppress(*_WRONG_SHAPE, OverflowError):
        expiry = datetime.fromtimestamp(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"], UTC)
    return _bearer(token, expiry)


def _from_openid(settings: Entry) -> Grant:
    fields = settings.fields

    try:
        issuer = fields["idp-issuer-url"].rstrip("/")
        route = Route(issuer, settings.content("idp-certificate-authority"))
        ask = partial(open_pool(route).request, timeout=30, retries=False)
        answer = ask(
            "POST",
            ask("GET", f"{issuer}/.well-known/openid-configuration").json()["token_endpoint"],
            fields={"grant_type": "refresh_token", "refresh_token": fields["refresh-token"]},
            encode_multipart=False,
            headers={"Authorization": _basic(fields["client-id"], fields.get("client-secret", ""))},
        ).json()
        fields["refresh-token"] = answer.get("refresh_token") or fields["refresh-token"]
        return _openid_grant(answer["id_token"])
    except (*_WRONG_SHAPE, OSError, KubeconfigError, urllib3.exceptions.HTTPError):
        raise EnvironmentFailure(
            "the kubeconfig's OpenID token has expired, and its provider did not renew it", help="log in to it again"
        ) from None
