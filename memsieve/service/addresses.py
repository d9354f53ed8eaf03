"""Where a server listens, and which names mean this machine."""

import functools
import ipaddress

DEFAULT_PORT = 3001


@functools.lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
