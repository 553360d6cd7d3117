"""Each field of a kubeconfig, judged by what a TLS server on loopback receives."""

import base64
import json
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest
import trustme

from blueprint_compiler.diagnostics import EnvironmentFailure, UsageError
from blueprint_compiler.remote import kubeconfig
from blueprint_compiler.remote.cluster_access import connect
from blueprint_compiler.remote.kubernetes_api import NODES

pytestmark = pytest.mark.usefixtures("home")

AUTHORITY = trustme.CA()
CLIENT = AUTHORITY.issue_cert("someone.example")
CA, CERTIFICATE, KEY = (
    each.bytes().decode() for each in (AUTHORITY.cert_pem, CLIENT.cert_chain_pems[0], CLIENT.private_key_pem)
)
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
V1 = "client.authentication.k8s.io/v1"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def jwt(expiry):
    return ".".join(base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode()).decode().rstrip("=") for _ in "abc")


class Echo(BaseHTTPRequestHandler):
    """Answers with who asked. It is an OpenID provider too, whose new token spells out what it was given."""

    def do_GET(self):
        names = (self.connection.getpeercert() or {}).get("subjectAltName", ())
        self.answer(
            authorization=self.headers["Authorization"],
            certificate=[name for _, name in names],
            impersonation=sorted(item for item in self.headers.items() if item[0].startswith("Impersonate")),
            token_endpoint=f"https://{self.headers['Host']}/token",
        )

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        token = f"{form['grant_type'][0]}:{form['refresh_token'][0]}:{login}"
        self.answer(id_token=token, access_token="unused", refresh_token="next", token_type="Bearer")

    def answer(self, **fields):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(fields).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def port():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=CA)
    context.verify_mode = ssl.CERT_OPTIONAL
    AUTHORITY.issue_cert("127.0.0.1", "inner.example").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    """Where the kubeconfig is, which is not the current folder."""
    for name, text in {"ca.crt": CA, "my.crt": CERTIFICATE, "my.key": KEY, "token": "from-file"}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def reach(folder, port):
    def reach(user=None, cluster=None):
        trust = {"certificate-authority-data": encoded(CA)} if cluster is None else cluster
        config = {
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": {"server": f"https://127.0.0.1:{port}/", **trust}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "me"}}],
            "users": [{"name": "me", "user": user or {}}],
        }
        (folder / "config").write_text(json.dumps(config))
        connection = connect(kubeconfig=str(folder / "config"))
        assert json.loads((folder / "config").read_text()) == config
        return connection

    return reach


@pytest.fixture
def plugin(folder):
    """A user whose plugin is beside the kubeconfig, and keeps a record of each run."""

    def write(status, **fields):
        answer = json.dumps({"apiVersion": fields.get("apiVersion", V1), "kind": "ExecCredential", "status": status})
        (folder / "plugin").write_text(
            '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> runs\n'
            f"sed \"s/RUN/$(grep -c . runs)/; s/GIVEN/$1-$COLOUR/\" <<'END'\n{answer}\nEND\n"
        )
        (folder / "plugin").chmod(0o755)
        return {"exec": {"apiVersion": V1, "command": "./plugin", **fields}}

    return write


def seen(connection):
    return connection.api.get(NODES, "a")


@pytest.mark.parametrize(
    ("user", "authorization"),
    [
        ({}, None),
        ({"token": "t"}, "Bearer t"),
        ({"tokenFile": "token"}, "Bearer from-file"),
        ({"token": "t", "exec": {"apiVersion": V1, "command": "/nonexistent"}}, "Bearer t"),
        ({"username": "me", "password": "secret"}, f"Basic {encoded('me:secret')}"),
        ({"auth-provider": {"name": "gcp", "config": {"access-token": "g", "expiry": FUTURE}}}, "Bearer g"),
        ({"auth-provider": {"name": "oidc", "config": {"id-token": jwt(2**33)}}}, f"Bearer {jwt(2**33)}"),
    ],
)
def test_a_user_is_known_by_a_token_or_a_password(reach, user, authorization):
    assert seen(reach(user))["authorization"] == authorization


@pytest.mark.parametrize(
    "user",
    [
        {"client-certificate": "my.crt", "client-key": "my.key"},
        {"client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(KEY)},
        {"client-certificate": "my.crt", "client-key-data": encoded(KEY)},
    ],
)
def test_a_user_is_known_by_a_certificate(reach, user):
    assert seen(reach(user))["certificate"] == ["someone.example"]


def test_a_user_acts_as_another(reach):
    user = {"token": "t", "as": "her", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x/y": ["z"]}}
    assert seen(reach(user))["impersonation"] == [
        ["Impersonate-Extra-x%2Fy", "z"],
        ["Impersonate-Group", "a"],
        ["Impersonate-Group", "b"],
        ["Impersonate-Uid", "7"],
        ["Impersonate-User", "her"],
    ]


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize(
    ("host", "fields", "trusted"),
    [
        ("127.0.0.1", {"certificate-authority": "ca.crt"}, True),
        ("127.0.0.1", {}, False),
        ("127.0.0.1", {"certificate-authority-data": encoded(trustme.CA().cert_pem.bytes().decode())}, False),
        ("localhost", {"certificate-authority": "ca.crt"}, False),
        ("localhost", {"certificate-authority": "ca.crt", "tls-server-name": "inner.example"}, True),
        ("127.0.0.1", {"certificate-authority": "ca.crt", "tls-server-name": "other.example"}, False),
        ("localhost", {"insecure-skip-tls-verify": True}, True),
        ("localhost", {"insecure-skip-tls-verify": True, "certificate-authority": "ca.crt"}, True),
        ("127.0.0.1", {"insecure-skip-tls-verify": False}, False),
    ],
)
def test_the_servers_certificate_is_checked(reach, port, host, fields, trusted):
    connection = reach({"token": "t"}, {"server": f"https://{host}:{port}", **fields})
    if trusted:
        assert seen(connection)["authorization"] == "Bearer t"
    else:
        with pytest.raises(EnvironmentFailure, match="TLS failed"):
            seen(connection)


@pytest.mark.parametrize("version", [V1, f"{V1}beta1"])
def test_a_plugin_gets_its_arguments_its_variables_and_the_cluster(reach, plugin, folder, port, version):
    given = {"args": ["first"], "env": [{"name": "COLOUR", "value": "red"}], "provideClusterInfo": True}
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x"}}]
    cluster = {"certificate-authority-data": encoded(CA), "extensions": extensions}
    connection = reach(plugin({"token": "GIVEN"}, apiVersion=version, **given), cluster)
    assert seen(connection)["authorization"] == "Bearer first-red"
    told = json.loads((folder / "runs").read_text())
    assert (told["apiVersion"], told["kind"], told["spec"]["interactive"]) == (version, "ExecCredential", False)
    assert told["spec"]["cluster"]["server"] == f"https://127.0.0.1:{port}/"
    assert told["spec"]["cluster"]["certificate-authority-data"] == encoded(CA)
    assert told["spec"]["cluster"]["config"] == {"audience": "x"}


@pytest.mark.parametrize(("expiry", "renewed"), [(None, False), (FUTURE, False), (PAST, True)])
def test_a_plugin_runs_again_only_when_its_token_has_expired(reach, plugin, expiry, renewed):
    connection = reach(plugin({"token": "RUN"} | ({"expirationTimestamp": expiry} if expiry else {})))
    assert (seen(connection)["authorization"] != seen(connection)["authorization"]) == renewed


def test_a_plugin_gives_a_certificate(reach, plugin):
    found = seen(reach(plugin({"clientCertificateData": CERTIFICATE, "clientKeyData": KEY})))
    assert (found["certificate"], found["authorization"]) == (["someone.example"], None)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("import sys; sys.exit('log in first')", "log in first"),
        ("print('hello')", "failed"),
        (f"print('{json.dumps({'apiVersion': V1, 'kind': 'ExecCredential', 'status': {}})}')", "token"),
        (f"print('{json.dumps({'apiVersion': 'v0', 'kind': 'ExecCredential', 'status': {'token': 't'}})}')", "v0"),
    ],
)
def test_a_plugin_that_fails_is_not_passed_over(reach, script, words):
    with pytest.raises(EnvironmentFailure, match=words) as failure:
        reach({"exec": {"apiVersion": V1, "command": sys.executable, "args": ["-c", script]}})
    assert 'the credential plugin of context "a" failed' in str(failure.value)


def test_an_old_gcloud_entry_is_renewed_by_its_command(reach, folder):
    (folder / "answer").write_text(json.dumps({"credential": {"access_token": "new", "token_expiry": FUTURE}}))
    config = {"access-token": "old", "expiry": PAST, "cmd-path": "cat", "cmd-args": str(folder / "answer")}
    assert seen(reach({"auth-provider": {"name": "gcp", "config": config}}))["authorization"] == "Bearer new"


def test_an_expired_openid_token_is_renewed(reach, port):
    config = {
        "id-token": jwt(int(time.time()) - 1),
        "refresh-token": "again",
        "client-id": "me",
        "client-secret": "secret",
        "idp-issuer-url": f"https://127.0.0.1:{port}",
        "idp-certificate-authority-data": encoded(CA),
    }
    found = seen(reach({"auth-provider": {"name": "oidc", "config": config}}))
    assert found["authorization"] == "Bearer refresh_token:again:me:secret"


def test_a_list_of_files_is_merged_and_each_path_is_relative_to_its_own_file(folder, port, monkeypatch):
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "../ca.crt"}
    first = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "c", "user": "me", "namespace": "ours"}}],
        "users": [{"name": "me", "user": {"tokenFile": "token"}}],
    }
    second = {
        "current-context": "b",
        "clusters": [{"name": "c", "cluster": cluster}],
        "contexts": [{"name": name, "context": {"cluster": "c"}} for name in "ab"],
        "users": [{"name": "me", "user": {"token": "shadowed"}}],
    }
    (folder / "home").mkdir()
    (folder / "empty").touch()
    (folder / "first").write_text(json.dumps(first))
    (folder / "home/second").write_text(json.dumps(second))
    monkeypatch.setenv("KUBECONFIG", f"{folder}/absent::{folder}/empty:{folder}/first:~/second")
    connection = connect()
    assert (connection.namespace, seen(connection)["authorization"]) == ("ours", "Bearer from-file")
    assert seen(connect(context="b"))["authorization"] is None


def test_an_old_gcloud_entry_without_a_command_uses_googles_credentials(reach, monkeypatch):
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "mine")
    assert seen(reach({"auth-provider": {"name": "gcp"}}))["authorization"] == "Bearer mine"


def test_a_token_file_that_is_replaced_is_read_again(reach, folder):
    connection = reach({"tokenFile": "token"})
    (folder / "token").write_text("newer\n")
    assert seen(connection)["authorization"] == "Bearer newer"


def test_a_pod_without_a_kubeconfig_reaches_its_own_cluster(folder, port, monkeypatch):
    (folder / "namespace").write_text("ours")
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", folder)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(port))
    with pytest.raises(EnvironmentFailure, match="found no cluster"):  # KUBECONFIG names a file that is missing
        connect()
    monkeypatch.delenv("KUBECONFIG")
    connection = connect()
    assert (connection.namespace, seen(connection)["authorization"]) == ("ours", "Bearer from-file")
    with pytest.raises(UsageError, match="no single context"):
        connect(cluster="another")


@pytest.mark.parametrize(
    ("user", "cluster", "words"),
    [
        ({}, {"server": None}, 'cluster "a" has no server'),
        ({}, {"server": 7}, "not shaped like one"),
        ({}, {"certificate-authority": "absent"}, "cannot read .*absent: No such file"),
        ({}, {"certificate-authority": "token"}, "is not PEM"),
        ({}, {"certificate-authority-data": "a"}, "certificate-authority-data is not base64"),
        ({"client-certificate": "my.crt"}, None, "is not PEM"),
        ({"tokenFile": "absent"}, None, "cannot read the token file"),
        ({"token": "a\nb"}, None, "holds a line break"),
        ({"exec": {"command": "true"}}, None, "needs a command and an apiVersion"),
        ({"auth-provider": {"name": "oidc", "config": {"id-token": jwt(1)}}}, None, "did not renew it"),
    ],
)
def test_a_faulty_entry_is_explained(reach, user, cluster, words):
    with pytest.raises(EnvironmentFailure, match=words):
        reach(user, cluster)
