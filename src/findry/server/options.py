"""What the operator says about a server."""

import re
import socket
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from findry.errors import UsageError

_ORIGIN = r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?"
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]+)?")


@dataclass(frozen=True)
class Options:
    """docs/server.md describes each."""

    host: str = "127.0.0.1"
    name: str = "Findry"
    url: str | None = None
    origins: tuple[str, ...] = ()
    open_documents: bool = False
    registration: Literal["open", "invitation"] | None = None
    judgments: Path | None = None

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(rf"(?i){_ORIGIN}(/[\w.~-]+)*/?", self.url, re.ASCII):
            raise UsageError(
                f"{self.url!r:.80} is not an address such as https://example.org/search."
            )
        for origin in self.origins:
            if not re.fullmatch(_ORIGIN, origin):
                raise UsageError(
                    f"{origin!r:.80} is not an origin such as https://example.org, with no path."
                )
        if self.registration not in (None, "open", "invitation"):
            raise UsageError('registration is "open" or "invitation".')

    @cached_property
    def prefix(self) -> str:
        return urlsplit(self.url or "").path.rstrip("/")

    @cached_property
    def is_secure(self) -> bool:
        return urlsplit(self.url or "").scheme == "https"

    @cached_property
    def is_exposed(self) -> bool:
        """Whether other machines can reach it, directly or through a proxy."""
        return not (_is_loopback(self.host) and _is_loopback(self._public_host))

    def answers_to(self, host_header: str) -> bool:
        """A page on the web can point a name of its own at this machine, but not an address."""
        if not (found := _HOST_HEADER.fullmatch(host_header.lower())):
            return False
        host = found[1] or found[2]
        if host in self._names:
            return True
        return _is_loopback(host) or (not _is_loopback(self.host) and _is_address(host))

    @cached_property
    def _public_host(self) -> str:
        return urlsplit(self.url or "").hostname or "localhost"

    @cached_property
    def _names(self) -> set[str]:
        own = socket.gethostname().lower()
        names = set() if _is_loopback(self.host) else {own, f"{own}.local"}
        return names | {self.host.lower(), self._public_host}


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)
