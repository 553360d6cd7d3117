"""The HTTP side: routing, the record of requests, and the environment that points the provider here."""

import base64
import copy
import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.fake_google.compute import Compute
from tests.support.fake_google.container import Container
from tests.support.fake_google.iam import Iam
from tests.support.fake_google.storage import Buckets, FileSystems, ServiceNetworking
from tests.support.fake_google.store import RefusedError, Request


class FakeGoogle:
    """Use in a `with` block. Given a control plane, every cluster that it creates is that API server."""

    def __init__(self, plane=None):
        self.requests = []
        self._token = plane.token if plane else "not-a-token"
        authority = plane.ca_file.read_bytes() if plane else b"not a certificate"
        self.compute = Compute()
        endpoint = plane.address if plane else "127.0.0.1:9"
        self.container = Container(self.compute, endpoint, base64.b64encode(authority).decode())
        self.iam = Iam()
        # Named as in the provider's GOOGLE_<SERVICE>_CUSTOM_ENDPOINT variables.
        self._services = {
            "cloud_billing": self.iam,
            "compute": self.compute,
            "container": self.container,
            "filestore": FileSystems(),
            "iam": self.iam,
            "iam_beta": self.iam,
            "lustre": FileSystems(),
            "resource_manager": self.iam,
            "service_networking": ServiceNetworking(self.compute),
            "storage": Buckets(self.iam),
        }
        self._lock = threading.Lock()
        self.provider = None  # how Terraform reaches the provider process that talks to this, once there is one
        self.cleanups = ExitStack()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.google = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cleanups.close()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        root = f"http://127.0.0.1:{self._server.server_port}"
        endpoints = {f"GOOGLE_{name.upper()}_CUSTOM_ENDPOINT": f"{root}/{name}/v1/" for name in self._services}
        for_bpc = {
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": f"{root}/compute/v1/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER": f"{root}/container/",
        }
        return {"GOOGLE_OAUTH_ACCESS_TOKEN": self._token, **endpoints, **for_bpc}

    def created(self, collection):
        """What was sent to create each resource of a collection such as "nodePools", by name."""
        posts = [r.body for r in self.requests if r.method == "POST" and r.path.split("/")[-1] == collection]
        bodies = [body.get("cluster") or body.get("nodePool") or body for body in posts]
        return {body.get("name") or body.get("accountId"): body for body in bodies}

    def deleted(self):
        return [request.path for request in self.requests if request.method == "DELETE"]

    def existing(self):
        """The path of every resource that is there now."""
        return sorted({path for service in self._services.values() for path in service.resources})

    def answer(self, method, url, body):
        parts = urlsplit(url)
        _, service, _, rest = unquote(parts.path).split("/", 3)
        path, _, verb = rest.partition(":")
        request = Request(method, service, path.rstrip("/"), verb, dict(parse_qsl(parts.query)), body)
        with self._lock:
            self.requests.append(copy.deepcopy(request))
            try:
                return 200, json.dumps(self._services[service].serve(request))
            except RefusedError as refusal:
                return refusal.status, json.dumps({"error": {"code": refusal.status, "message": str(refusal)}})


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, text = self.server.google.answer(self.command, self.path, json.loads(sent.strip() or "{}") or {})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_DELETE = do_GET = do_PATCH = do_POST = do_PUT = serve

    def log_message(self, *_):
        """Requests are recorded instead."""
