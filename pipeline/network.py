"""What every request shares: the client's name, proxies and certificate authorities."""

import ipaddress
import os
import ssl
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import httpx2

from pipeline.errors import PipelineError

_UNKNOWN_AUTHORITY = "For a private certificate authority, set SSL_CERT_FILE to its PEM file"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def client_settings(url: str, may_redirect: bool = False) -> dict[str, Any]:
    """For an httpx2 client. It follows HTTPS_PROXY and its kin, except to this machine."""
    try:
        # Loading certificates takes longer than a request to a server nearby.
        verify = (may_redirect or not url.startswith("http://")) and httpx2.create_ssl_context()
    except OSError as error:
        raise PipelineError(f"Cannot read the certificates in SSL_CERT_FILE: {error}") from None
    return {"verify": verify, "trust_env": not is_loopback(url), "follow_redirects": may_redirect}


def exempt_from_proxy(url: str) -> None:
    """For a library that makes its own client: keep an address on this machine off the proxy."""
    host, proxies = urlsplit(url).hostname, getproxies_environment()
    if is_loopback(url) and proxies and str(host) not in proxies.get("no", "").split(","):
        os.environ["no_proxy"] = ",".join(filter(None, [proxies.get("no"), host]))


def user_agent() -> str:
    """Some hosts, Dataverse among them, refuse an HTTP library's own name."""
    return f"medreason-pipeline/{version('medreason-pipeline')}"


def causes(error: BaseException) -> list[BaseException]:
    """The error and those beneath it, the deepest last."""
    found = [error]
    while (cause := found[-1].__cause__ or found[-1].__context__) and cause not in found:
        found.append(cause)
    return found


def explained(error: BaseException) -> str:
    deepest = next(filter(str, reversed(causes(error))), error)
    is_untrusted = any(isinstance(each, ssl.SSLCertVerificationError) for each in causes(error))
    return f"{_UNKNOWN_AUTHORITY}. " * is_untrusted + f"{type(deepest).__name__}: {deepest}"
