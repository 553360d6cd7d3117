"""The way to an API server: TLS, and a proxy chosen as kubectl chooses it."""

from __future__ import annotations

import ssl
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import urllib3
from requests.utils import get_environ_proxies

from blueprint_compiler.diagnostics import EnvironmentFailure

CONNECTIONS = 4  # kept open to one server


class Certificate(NamedTuple):
    """A client's certificate and its key, as PEM."""

    chain: bytes
    key: bytes


class Route(NamedTuple):
    address: str
    authority: bytes | None = None  # as PEM; without one, the system's authorities are trusted
    verify: bool = True
    server_name: str | None = None  # what the server's certificate is for, if not the address's host
    proxy: str | None = None  # wins over the environment and NO_PROXY
    certificate: Certificate | None = None


def open_pool(route: Route) -> urllib3.PoolManager:
    """Raises `ssl.SSLError` if a certificate or a key cannot be read."""
    options: dict[str, Any] = {
        "maxsize": CONNECTIONS,
        "cert_reqs": "CERT_REQUIRED" if route.verify else "CERT_NONE",
        "ssl_context": _tls(route),
        **({"server_hostname": route.server_name} if route.server_name else {}),
    }
    proxy = route.proxy or get_environ_proxies(route.address).get(urlsplit(route.address).scheme)
    if not proxy:
        return urllib3.PoolManager(**options)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    parts = urlsplit(proxy)
    if parts.scheme in ("socks5", "socks5h"):
        from urllib3.contrib.socks import SOCKSProxyManager

        return SOCKSProxyManager(parts._replace(scheme="socks5h").geturl(), **options)  # the proxy resolves names
    if parts.scheme not in ("http", "https"):
        raise EnvironmentFailure(f"cannot use a {parts.scheme} proxy", help="use an http, https or socks5 one")
    if parts.scheme == "https":
        options["proxy_ssl_context"] = _tls(route._replace(certificate=None))
    login = f"{unquote(parts.username)}:{unquote(parts.password or '')}" if parts.username else None
    return urllib3.ProxyManager(proxy, proxy_headers=urllib3.make_headers(proxy_basic_auth=login), **options)


def _tls(route: Route) -> ssl.SSLContext:
    context = urllib3.util.create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if route.verify else ssl.CERT_NONE)
    # From Python 3.13 on, this flag refuses the certificates of older clusters, which kubectl accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if route.authority:
        context.load_verify_locations(cadata=route.authority.decode("ascii", errors="ignore"))
    else:
        context.load_default_certs()
    if route.certificate:
        with tempfile.TemporaryDirectory() as folder:  # `ssl` takes a key only from a file
            file = Path(folder, "client.pem")
            file.write_bytes(b"\n".join(route.certificate))
            context.load_cert_chain(file, password="")  # an encrypted key fails, where OpenSSL would prompt
    return context
