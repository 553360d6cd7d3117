"""Loopback stand-ins for what a test cannot run: a kubelet, Google's APIs and a token service."""

import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@contextmanager
def serving(answer, *, certificate=None):
    """Yields a port. `answer(path, query, headers)` returns a status, and JSON data or an iterator of bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            status, body = answer(address.path, parse_qs(address.query), self.headers)
            self.send_response(status)
            self.end_headers()
            for chunk in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                self.wfile.write(chunk)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
