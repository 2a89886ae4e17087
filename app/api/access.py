"""Who may do what. Decided for each request, since the app cannot know how it was bound."""

import re
import secrets
from collections.abc import Mapping
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address

from starlette.responses import Response
from starlette.types import Scope

from app.api import read_key
from app.api.problems import problem
from app.logs import log
from app.settings import Settings
from app.store.tokens import stored_token

PUBLIC = re.compile(
    r"/?|/(?:health|ready|docs|openapi\.json|example\.csv|static/.*|docs-assets/.*)"
)
FORWARDING = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-proto x-forwarded-port "
    b"x-forwarded-server x-forwarded-prefix x-real-ip x-client-ip true-client-ip "
    b"cf-connecting-ip".split()
)
Headers = Mapping[bytes, bytes]


class Access:
    def __init__(self, settings: Settings) -> None:
        self._off = settings.auth == "off"
        self._trusts_loopback = not settings.api_key and not settings.read_key
        self._hosts = {host.lower() for host in settings.allowed_hosts}
        self._origins = {origin.rstrip("/").encode() for origin in settings.cors_origins}
        self._read_key = settings.read_key and settings.read_key.get_secret_value().encode()
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else b""
        self._reader_sees_sales = settings.read_key_sees_sales
        self._where = "The key is the server's PRICEFIT_API_KEY."
        if self._off:
            log("auth_off", "warning", message="PRICEFIT_AUTH=off: no request needs a key.")
        elif not self._key:
            path = settings.store_folder / "api_key"
            if key := stored_token(path, 32):
                self._where = f"The key is in the file {path} on the server."
                log("api_key", message=f"Requests from elsewhere need the key in {path.resolve()}.")
            else:
                message = f"No key can be saved in {path}. To serve others, set PRICEFIT_API_KEY."
                log("api_key", "warning", message=message)
            self._key = (key or secrets.token_urlsafe(32)).encode()

    def refusal(self, scope: Scope, path: str, headers: Headers) -> Response | None:
        """Also notes in the scope whether the request `sees_sales`, and if it is `read_only`."""
        scope["sees_sales"] = scope["read_only"] = False
        if scope["method"] in ("GET", "HEAD") and PUBLIC.fullmatch(path):
            return None
        host = _host_name(headers.get(b"host", b""))
        is_allowed = _is_loopback(host) or host in self._hosts or "*" in self._hosts
        if not is_allowed and (self._off or self._hosts):
            detail = "This server does not answer to that Host. Add it to PRICEFIT_ALLOWED_HOSTS."
            return problem(403, "host_not_allowed", detail)
        if self._off:
            scope["sees_sales"] = True
            return self._from_another_site(headers)

        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        if compare_digest(key, self._key):
            scope["sees_sales"] = True
            return None
        if self._read_key and compare_digest(key, self._read_key):
            scope["sees_sales"], scope["read_only"] = self._reader_sees_sales, True
            return read_key.refusal(scope, path)
        if self._trusts_loopback and _is_local(scope, host, headers):
            scope["sees_sales"] = True
            return self._from_another_site(headers)
        fault = (
            "The API key is wrong." if key else "Send the API key as 'Authorization: Bearer KEY'."
        )
        return problem(
            401, "key_required", f"{fault} {self._where}", {"WWW-Authenticate": "Bearer"}
        )

    def _from_another_site(self, headers: Headers) -> Response | None:
        """Where no key is asked for, any page in the user's browser could otherwise call."""
        origin = headers.get(b"origin")
        if origin is not None and (origin in self._origins or b"*" in self._origins):
            return None
        same_origin = origin is None or origin.partition(b"://")[2] == headers.get(b"host")
        if same_origin and headers.get(b"sec-fetch-site", b"none") in (b"none", b"same-origin"):
            return None
        detail = "Another web site may not call this server. Add it to PRICEFIT_CORS_ORIGINS."
        return problem(403, "cross_site_request", detail)


def _is_local(scope: Scope, host: str, headers: Headers) -> bool:
    """Requests through a proxy on this machine come from loopback too, but carry its headers."""
    server, client = scope.get("server") or ("",), scope.get("client") or ("",)
    ends = _is_loopback(host) and _is_loopback(server[0]) and _is_loopback(client[0])
    return ends and FORWARDING.isdisjoint(headers)


@lru_cache(maxsize=256)
def _host_name(header: bytes) -> str:
    found = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::\d*)?", header.decode("latin-1").lower())
    return (found[1] or found[2] or "") if found else ""


@lru_cache(maxsize=256)
def _is_loopback(name: str) -> bool:
    try:
        address = ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
