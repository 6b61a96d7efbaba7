"""Chooses the proxy for a request, from the usual environment variables.

httpx can do this itself, but it fails on any proxy setting that it cannot read, even one that does
not apply to the address at hand.
"""

import ipaddress
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx

from gridsolve.errors import Unavailable


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """Return the proxy that leads to `url`, or None if it is reached directly."""
    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies:
        return None
    if proxy_bypass(url.netloc.decode()) or _is_in_a_range(url.host, proxies.get("no", "")):
        return None
    address = proxies[scheme]
    if "://" not in address:
        address = f"http://{address}"
    try:
        return httpx.Proxy(address)
    except (ValueError, httpx.InvalidURL):
        raise Unavailable(
            f"{scheme.upper()}_PROXY is not the address of an HTTP(S) or SOCKS5 proxy."
        ) from None


def _is_in_a_range(host: str, no_proxy: str) -> bool:
    """Return whether NO_PROXY lists a range, such as 10.0.0.0/8, that holds the host."""
    for listed in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(listed.strip(), strict=False):
                return True
    return False
