"""Requests to a cluster: which node, how long to wait, and what counts as a whole answer."""

import os
import time
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, TypeAlias

import orjson
from opensearchpy import JSONSerializer, Transport, Urllib3HttpConnection, exceptions
from urllib3 import Timeout

from findry.backends.opensearch.address import Address, Node, credentials_for
from findry.errors import ClusterError
from findry.support._deadline import check_deadline
from findry.support.json_bytes import dump_json

Json: TypeAlias = dict[str, Any]

READ_SECONDS, WRITE_SECONDS = 10, 120
PASSING = (429, 502, 503, 504)  # statuses that say to try again
TOO_LARGE = "too large"

_CONNECT_SECONDS = 2


class PassingError(ClusterError):
    """The cluster is recovering from the loss of a node, or is busy."""


class BusyError(PassingError):
    pass


class RefusedError(ClusterError):
    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


class Connection:
    """The client of a cluster.

    It talks only to the nodes that it was given, and follows no redirect.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        hosts = [
            {
                "host": node.host.strip("[]"),
                "port": node.port,
                "use_ssl": node.scheme == "https",
                "headers": _authorization(node),
                **({"ca_certs": file} if (file := _authority()) else {}),
            }
            for node in address.nodes
        ]
        self._transport = Transport(
            hosts,
            Urllib3HttpConnection,
            pool_maxsize=16,
            max_retries=len(hosts) - 1,
            retry_on_status=(),
            retry_on_timeout=True,
            serializer=_QuickSerializer(),
            verify_certs=True,
        )

    def send(
        self, method: str, path: str, body: Any = None, seconds: float = READ_SECONDS, **query: Any
    ) -> Json:
        """Send a request, with at most one attempt on each node.

        A body of bytes is lines of JSON.
        """
        check_deadline()
        timeout: Any = Timeout(connect=_CONNECT_SECONDS, read=seconds)
        try:
            reply = self._transport.perform_request(method, path, query, body, timeout)
        except exceptions.SSLError as error:
            raise ClusterError(
                f"Can't trust the cluster at {self.address}: {error.error}. "
                "Set FINDRY_CLUSTER_CA to the file of the authority that signed its certificate, "
                "or use http:// if it has none."
            ) from None
        except exceptions.ConnectionError as error:
            is_slow = isinstance(error, exceptions.ConnectionTimeout)
            problem = f"didn't answer in {seconds:g} s" if is_slow else "can't be reached"
            raise ClusterError(
                f"The cluster at {self.address} {problem}. Check that it is up."
            ) from None
        except exceptions.TransportError as error:
            raise self.refusal(int(error.status_code), error.info) from None
        except (exceptions.SerializationError, orjson.JSONDecodeError):
            reply = None
        if not isinstance(reply, dict):
            raise ClusterError(f"What answers at {self.address} is not OpenSearch.")
        return reply

    def send_with_retry(
        self, method: str, path: str, body: Any = None, seconds: float = READ_SECONDS, **query: Any
    ) -> Json:
        """Send a request again and again, while its failure may pass."""
        for is_last in attempts(seconds / 2):
            try:
                return self.whole(self.send(method, path, body, seconds, **query))
            except PassingError:
                if is_last:
                    raise
        raise AssertionError

    def whole(self, reply: Json) -> Json:
        """Return a reply if it is complete, or else raise.

        OpenSearch says 200 to a search that lost shards or ran out of time.
        """
        if "error" in reply:
            raise self.refusal(reply.get("status", 503), reply)
        for part in reply.get("docs", ()):
            self.whole(part)
        shards = reply.get("_shards", {})
        is_short = "hits" in reply and shards.get("successful") != shards.get("total")
        if reply.get("timed_out") or shards.get("failed") or is_short:
            reason = reason_of((shards.get("failures") or [{}])[0].get("reason"))
            raise PassingError(
                f"The cluster at {self.address} gave only part of an answer"
                f"{f' ({reason})' if reason else ''}. Check its health, and try again."
            )
        return reply

    def refusal(self, status: int, reply: object) -> ClusterError:
        error = reply.get("error") if isinstance(reply, dict) else None
        kind, place = _root_cause(error).get("type", ""), f"The cluster at {self.address}"
        if status == 403 and "cluster_block" not in kind and (reason := reason_of(error)):
            return ClusterError(
                f"{place} denied a permission (403): {reason}. Grant it, and retry."
            )
        if status in (401, 403) and "cluster_block" not in kind:
            return ClusterError(
                f"{place} refused the credentials ({status}). Set FINDRY_CLUSTER_URL to its nodes, "
                "with FINDRY_CLUSTER_USER and FINDRY_CLUSTER_PASSWORD."
            )
        if kind == "index_not_found_exception":
            return ClusterError(f"{place} no longer has the index that Findry made. Restore it.")
        if status == 413:
            return RefusedError(f"{place} takes no request so large.", TOO_LARGE)
        message = f"{place} answered {status}: {reason_of(error) or 'no reason'}."
        if "maxClauseCount" in message:
            return RefusedError(f"{message} Use fewer phrases, fields and ranges.", kind)
        is_lost = any(word in kind for word in ("search_context", "node", "shard", "connect"))
        if status == 429:
            return BusyError(f"{message} It is too busy, so try again later.")
        if status in (*PASSING, 500) or (is_lost and status != 400):
            return PassingError(f"{message} Check its health, and try again.")
        return RefusedError(message, kind)


def attempts(seconds: float) -> Iterator[bool]:
    """Yield before each attempt whether it is the last, as one is after `seconds`.

    Each pause is twice the one before.
    """
    deadline, pause = time.monotonic() + seconds, 0.05
    while not (is_last := time.monotonic() + pause > deadline):
        yield is_last
        time.sleep(pause)
        pause = min(2 * pause, 4)
    yield True


def lines(objects: list[Any]) -> bytes:
    return b"\n".join([*map(dump_json, objects), b""])


def reason_of(error: object) -> str:
    cause = _root_cause(error)
    return ": ".join(str(cause[key])[:400] for key in ("type", "reason") if cause.get(key))


def _root_cause(error: object) -> Json:
    return next(iter(error.get("root_cause", ())), error) if isinstance(error, dict) else {}


def _authorization(node: Node) -> dict[str, str]:
    """The header for basic authentication, in UTF-8 as OpenSearch reads it.

    The client's own would be in Latin-1.
    """
    if (credentials := credentials_for(node)) is None:
        return {}
    return {"authorization": f"Basic {b64encode(os.fsencode(':'.join(credentials))).decode()}"}


def _authority() -> str | None:
    file = os.environ.get("FINDRY_CLUSTER_CA")
    if file and not os.access(file, os.R_OK):
        raise ClusterError(f"Can't read FINDRY_CLUSTER_CA, {file}.")
    return file


class _QuickSerializer(JSONSerializer):
    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, bytes) else dump_json(data)

    def loads(self, s: str) -> Any:
        return orjson.loads(s)
