"""Where a cluster is, and which credentials may be sent there."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl

from findry.errors import UsageError

_NODE = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?", re.IGNORECASE)
_ADDRESS = re.compile(r"(.+)/([a-z0-9][a-z0-9._-]{0,199})/?(?:\?(.*))?")
_EXAMPLE = "such as http://host:9200/name, with a name in lower case and commas between nodes"


class Node(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"


class Address(NamedTuple):
    nodes: tuple[Node, ...]
    name: str
    shards: int = 3
    replicas: int = 1  # or fewer, while there are too few nodes

    @staticmethod
    def read(text: object) -> "Address":
        """Parse a cluster's address. No error quotes the text, which might hold a password."""
        if isinstance(text, str) and "@" in text:
            raise UsageError(
                "A cluster's address is stored, so it can't hold credentials. Set "
                "FINDRY_CLUSTER_URL, FINDRY_CLUSTER_USER and FINDRY_CLUSTER_PASSWORD."
            )
        found = _ADDRESS.fullmatch(text) if isinstance(text, str) else None
        if not (found and (nodes := _nodes(found[1]))):
            raise UsageError(f"A cluster's address is one {_EXAMPLE}.")
        parameters = dict(parse_qsl(found[3] or "", keep_blank_values=True))
        is_sound = all(re.fullmatch(r"[0-9]{1,3}", value) for value in parameters.values())
        if not (
            is_sound
            and parameters.keys() <= {"shards", "replicas"}
            and int(parameters.get("shards", 1))
        ):
            raise UsageError(
                "A cluster's address may end as in ?shards=6&replicas=1, up to 999 each."
            )
        return Address(nodes, found[2], **{name: int(value) for name, value in parameters.items()})

    def __str__(self) -> str:
        return f"{','.join(map(str, self.nodes))}/{self.name}"


def credentials_for(node: Node) -> tuple[str, str] | None:
    """The user and password for a node.

    Only a node that the environment names gets them, since a stranger's index may name any.
    """
    if not (user := os.environ.get("FINDRY_CLUSTER_USER")):
        return None
    variable = os.environ.get("FINDRY_CLUSTER_URL", "").strip()
    nodes = _nodes(re.sub(r"(?<!/)/[^/,]*$", "", variable))
    if not nodes:
        raise UsageError("FINDRY_CLUSTER_USER needs FINDRY_CLUSTER_URL, the nodes to send it to.")
    return (user, os.environ.get("FINDRY_CLUSTER_PASSWORD", "")) if node in nodes else None


def _nodes(text: str) -> tuple[Node, ...]:
    nodes = []
    for part in text.split(","):
        if not (found := _NODE.fullmatch(part.strip().rstrip("/"))) or int(found[3] or 0) > 65535:
            return ()
        scheme = found[1].lower()
        nodes.append(
            Node(scheme, found[2].lower(), int(found[3] or (443 if scheme == "https" else 9200)))
        )
    return tuple(nodes)
