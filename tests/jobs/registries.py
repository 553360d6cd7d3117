"""A real OCI registry on loopback, open or behind a token service, and a plain client for it."""

import base64
import datetime
import gzip
import hashlib
import io
import json
import tarfile
import time
from contextlib import contextmanager

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.jobs.servers import serving
from tests.support.processes import Processes, free_ports
from tests.support.tools import CACHE, require

LOGIN = base64.b64encode(b"me:secret").decode()
OCI = (
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar+gzip",
    "application/vnd.oci.image.index.v1+json",
)
DOCKER = tuple(
    f"application/vnd.docker.{kind}"
    for kind in (
        "distribution.manifest.v2+json",
        "container.image.v1+json",
        "image.rootfs.diff.tar.gzip",
        "distribution.manifest.list.v2+json",
    )
)


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class Tokens:
    """Grants anyone a pull, and a push only with the login."""

    def __init__(self):
        self._key = rsa.generate_private_key(65537, 2048)
        name, now = x509.Name.from_rfc4514_string("CN=tokens"), datetime.datetime.now(datetime.UTC)
        day = datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(name, name, self._key.public_key(), 1, now - day, now + day)
        self.certificate = builder.sign(self._key, hashes.SHA256())

    def answer(self, path, query, headers):
        if headers.get("Authorization") not in (None, f"Basic {LOGIN}"):
            return 401, {"errors": [{"message": "wrong password"}]}
        scopes = [scope.split(":") for scope in query["scope"]]
        return 200, {
            "token": self.issue(
                {name: actions.split(",") if "Authorization" in headers else ["pull"] for _, name, actions in scopes}
            )
        }

    def issue(self, grants):
        chain = [base64.b64encode(self.certificate.public_bytes(serialization.Encoding.DER)).decode()]
        access = [{"type": "repository", "name": name, "actions": actions} for name, actions in grants.items()]
        claims = {"iss": "tokens", "aud": "registry", "exp": int(time.time()) + 600, "nbf": 0, "access": access}
        parts = [json.dumps(part).encode() for part in ({"typ": "JWT", "alg": "RS256", "x5c": chain}, claims)]
        signed = b".".join(map(_url_safe, parts))
        return (signed + b"." + _url_safe(self._key.sign(signed, padding.PKCS1v15(), hashes.SHA256()))).decode()


class Registry:
    def __init__(self, host, tokens=None):
        self.host = host
        self._tokens = tokens

    def request(self, method, repository, path, headers=None, **options):
        login = (
            {"Authorization": f"Bearer {self._tokens.issue({repository: ['pull', 'push']})}"} if self._tokens else {}
        )
        address = path if "://" in path else f"http://{self.host}/v2/{repository}/{path}"
        reply = requests.request(method, address, headers={**login, **(headers or {})}, timeout=120, **options)
        reply.raise_for_status()
        return reply

    def put_base(self, repository, types, architectures=("amd64", "arm64")):
        """An image for each architecture, whose one file says which it is, and an index of them tagged `1`."""
        manifest_type, config_type, layer_type, index_type = types
        entries = []
        for architecture in architectures:
            with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
                archive.addfile(tarfile.TarInfo(f"base-{architecture}"))
            platform = {"os": "linux", "architecture": architecture}
            config = {
                **platform,
                "config": {"Env": ["A=b"]},
                "history": [{}],
                "rootfs": {"type": "layers", "diff_ids": [digest(content.getvalue())]},
            }
            manifest = {
                "config": self._put_blob(repository, json.dumps(config).encode(), config_type),
                "layers": [self._put_blob(repository, gzip.compress(content.getvalue(), mtime=0), layer_type)],
            }
            entries.append(
                self._put_manifest(repository, architecture, manifest, manifest_type) | {"platform": platform}
            )
        self._put_manifest(repository, "1", {"manifests": entries}, index_type)
        return f"{self.host}/{repository}:1"

    def pull(self, image):
        """An image's configuration and files, with every digest verified as a container runtime would."""
        name, _, wanted = image.removeprefix(f"{self.host}/").partition("@")
        repository, tag = name.split(":")
        reply = self.request("GET", repository, f"manifests/{tag}", {"Accept": f"{OCI[0]}, {DOCKER[0]}"})
        assert digest(reply.content) == wanted
        manifest, files = reply.json(), {}
        config, *layers = (self._blob(repository, each) for each in (manifest["config"], *manifest["layers"]))
        config = json.loads(config)
        assert config["rootfs"]["diff_ids"] == [digest(gzip.decompress(layer)) for layer in layers]
        assert len(config["history"]) == len(layers)
        for layer in layers:
            with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
                files |= {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
        return config, files

    def _blob(self, repository, descriptor):
        data = self.request("GET", repository, f"blobs/{descriptor['digest']}").content
        assert (digest(data), len(data)) == (descriptor["digest"], descriptor["size"])
        return data

    def _put_blob(self, repository, data, media_type):
        address = self.request("POST", repository, "blobs/uploads/").headers["Location"]
        self.request("PUT", repository, address, params={"digest": digest(data)}, data=data)
        return {"mediaType": media_type, "digest": digest(data), "size": len(data)}

    def _put_manifest(self, repository, tag, manifest, media_type):
        data = json.dumps({"schemaVersion": 2, "mediaType": media_type, **manifest}).encode()
        self.request("PUT", repository, f"manifests/{tag}", {"Content-Type": media_type}, data=data)
        return {"mediaType": media_type, "digest": digest(data), "size": len(data)}


@contextmanager
def running_registry(folder, *, guarded):
    tokens, (port,) = Tokens(), free_ports(1)
    with serving(tokens.answer) as token_port, Processes(folder) as processes:
        (folder / "tokens.pem").write_bytes(tokens.certificate.public_bytes(serialization.Encoding.PEM))
        token = {
            "realm": f"http://127.0.0.1:{token_port}/token",
            "service": "registry",
            "issuer": "tokens",
            "rootcertbundle": str(folder / "tokens.pem"),
        }
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
            "http": {"addr": f"127.0.0.1:{port}"},
        }
        (folder / "config.yml").write_text(json.dumps(config | ({"auth": {"token": token}} if guarded else {})))
        processes.start(require(CACHE / "bin" / "docker-registry"), "serve", folder / "config.yml")
        processes.wait(
            "the registry", lambda: requests.get(f"http://127.0.0.1:{port}/", timeout=60).ok, ignoring=OSError
        )
        yield Registry(f"127.0.0.1:{port}", tokens if guarded else None)


def _url_safe(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")
