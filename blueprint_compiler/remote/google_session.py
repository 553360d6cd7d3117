"""Google credentials, and JSON requests to Google's APIs.

Terraform's `GOOGLE_OAUTH_ACCESS_TOKEN` or gcloud's `CLOUDSDK_AUTH_ACCESS_TOKEN` replaces the application default
credentials, and gcloud's `CLOUDSDK_API_ENDPOINT_OVERRIDES_<API>` replaces an API's address.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import google.auth
import requests
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import AuthorizedSession, Request
from google.oauth2.credentials import Credentials as TokenCredentials

from blueprint_compiler.diagnostics import EnvironmentFailure

SCOPES = ("https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
TIMEOUT_SECONDS = (10, 60)  # to connect, and between bytes
_LOG_IN = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"


class GoogleApiError(EnvironmentFailure):
    """An API answered with an error. `reason` is its code for the cause, such as SERVICE_DISABLED, if any."""

    def __init__(self, api: str, code: int, detail: str, reason: str | None) -> None:
        super().__init__(f"Google's {api} API answered {code}: {detail}", help=_LOG_IN if code == 401 else None)
        self.code = code
        self.detail = detail
        self.reason = reason


def find_credentials() -> Credentials:
    if token := os.environ.get("GOOGLE_OAUTH_ACCESS_TOKEN") or os.environ.get("CLOUDSDK_AUTH_ACCESS_TOKEN"):
        return TokenCredentials(token)  # type: ignore[no-untyped-call]
    # Away from Google Cloud, the search for credentials otherwise waits nine seconds for a metadata server.
    os.environ.setdefault("GCE_METADATA_TIMEOUT", "1")
    os.environ.setdefault("GCE_METADATA_DETECT_RETRIES", "2")
    try:
        credentials, _ = google.auth.default(scopes=SCOPES)
    except GoogleAuthError as failure:
        raise EnvironmentFailure(f"found no Google credentials: {failure.args[0]}", help=_LOG_IN) from None
    return credentials


def endpoint(api: str) -> str:
    """The address of `container`, `compute` and so on, with neither a version nor a final slash."""
    address = os.environ.get(f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api.upper()}") or f"https://{api}.googleapis.com"
    return address.rstrip("/").removesuffix("/compute/v1")  # gcloud's override for Compute alone includes the version


class GoogleSession:
    """HTTP requests to Google's APIs, with the user's credentials."""

    def __init__(self, credentials: Credentials | None = None) -> None:
        self.credentials = credentials or find_credentials()
        # A token that was given cannot be renewed, and one that has expired is renewed before the request anyway.
        self._http = AuthorizedSession(self.credentials, refresh_status_codes=())  # type: ignore[no-untyped-call]

    def access_token(self) -> str:
        """A token that is valid now."""
        if not self.credentials.valid:
            try:
                self.credentials.refresh(Request())  # type: ignore[no-untyped-call]
            except GoogleAuthError as failure:
                raise _refused(failure) from None
        return str(self.credentials.token)

    def get(self, api: str, path: str, query: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """For example `get("container", "v1/projects/P/locations/L/clusters/C")`."""
        return self._request(self._http.get, api, path, query)

    def delete(self, api: str, path: str) -> dict[str, Any]:
        """The operation that deletes a resource."""
        return self._request(self._http.delete, api, path, None)

    def _request(
        self, send: Callable[..., requests.Response], api: str, path: str, query: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        try:
            reply = send(f"{endpoint(api)}/{path}", params=query, timeout=TIMEOUT_SECONDS)
        except GoogleAuthError as failure:
            raise _refused(failure) from None
        except requests.RequestException as failure:
            cause = "it did not answer in time" if isinstance(failure, requests.Timeout) else "the connection failed"
            raise EnvironmentFailure(
                f"cannot reach {endpoint(api)}: {cause}", help="check the network and any proxy settings"
            ) from None
        try:
            body = reply.json()
        except ValueError:
            body = None
        if not reply.ok:
            raise _api_error(api, reply, body)
        if not isinstance(body, dict):
            raise EnvironmentFailure(f"{endpoint(api)} did not answer with a JSON object")
        return body


def _refused(failure: GoogleAuthError) -> EnvironmentFailure:
    return EnvironmentFailure(f"cannot use your Google credentials: {failure.args[0]}", help=_LOG_IN)


def _api_error(api: str, reply: requests.Response, body: Any) -> GoogleApiError:
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return GoogleApiError(api, reply.status_code, reply.reason, None)
    causes = [*error.get("details", ()), *error.get("errors", ())]  # Compute uses the second
    reason = next((cause["reason"] for cause in causes if "reason" in cause), None)
    return GoogleApiError(api, reply.status_code, error.get("message") or reply.reason, reason)
