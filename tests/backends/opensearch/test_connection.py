"""Addresses, credentials and TLS, which need no OpenSearch."""

import socket
import ssl
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import findry


@pytest.fixture
def stand_in():
    """Answers just enough for an index to be made, and notes the credentials that it is sent."""

    def answer(request, body):
        answer.seen.add(request.headers.get("Authorization"))
        return 200, {"version": answer.version, "shards": [[{"shard": 0}]]}

    answer.seen, answer.version = set(), {"distribution": "opensearch", "number": "2.10.0"}
    return answer


@pytest.mark.parametrize(
    "address",
    [
        "host:9200/a",
        "http://host:9200",
        "http://host/A",
        "http://host/a,b",
        "http://host/*",
        "http://host/a?shards=0",
        "http://host/a?x=1",
        "http://me:hunter2@host/a",
        5,
    ],
)
def test_a_malformed_address_is_refused_and_not_repeated(tmp_path, address):
    with pytest.raises(findry.UsageError, match="address") as caught:
        findry.create(tmp_path / "index", cluster=address)
    assert "hunter2" not in str(caught.value) and not (tmp_path / "index").exists()


def test_credentials_go_only_to_their_own_address_and_are_not_stored(
    listen, stand_in, tmp_path, monkeypatch
):
    with listen(stand_in) as local_docs, listen(stand_in) as other:
        for name, value in {"URL": local_docs, "USER": "ada", "PASSWORD": "hunter2€"}.items():
            monkeypatch.setenv(f"FINDRY_CLUSTER_{name}", value)
        findry.create(tmp_path / "other", cluster=f"{other}/name?shards=1")
        assert stand_in.seen == {None}
        stand_in.seen.clear()
        findry.create(tmp_path / "own", cluster=f"{local_docs}/name?shards=1")
    assert stand_in.seen == {f"Basic {b64encode('ada:hunter2€'.encode()).decode()}"}
    assert not any(
        b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_refused_credentials_are_explained(listen, tmp_path):
    with (
        listen(lambda *_: (401, {})) as url,
        pytest.raises(findry.ClusterError, match="FINDRY_CLUSTER_USER"),
    ):
        findry.create(tmp_path / "index", cluster=f"{url}/name")


def test_a_certificate_has_to_come_from_a_known_authority(listen, stand_in, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    with listen(stand_in, context) as url:
        with pytest.raises(findry.ClusterError, match="FINDRY_CLUSTER_CA"):
            findry.create(tmp_path / "index", cluster=f"{url}/name?shards=1")
        monkeypatch.setenv("FINDRY_CLUSTER_CA", str(file))
        findry.create(tmp_path / "index", cluster=f"{url}/name?shards=1")


def test_a_cluster_that_is_down_or_silent_is_an_error(listen, stand_in, tmp_path):
    with listen(stand_in) as url:
        index = findry.create(tmp_path / "index", cluster=f"{url}/name?shards=1")
    for call in (lambda: index.search("solar"), lambda: index.add([{"id": 1}])):
        with pytest.raises(findry.ClusterError, match="can't be reached"):
            call()
    with (
        socket.create_server(("127.0.0.1", int(url.rpartition(":")[2]))),
        pytest.raises(findry.ClusterError, match="didn't answer in 5 s"),
    ):
        index.search("solar")


@pytest.mark.parametrize(
    ("version", "name"),
    [
        ({"distribution": "opensearch", "number": "2.9.0"}, "OpenSearch 2.9.0"),
        ({"build_flavor": "default", "number": "8.15.1"}, "Elasticsearch 8.15.1"),
    ],
)
def test_another_or_an_older_server_is_refused_by_name(listen, stand_in, tmp_path, version, name):
    stand_in.version = version
    with (
        listen(stand_in) as url,
        pytest.raises(findry.ClusterError, match=f"{name}.*2.10 or later"),
    ):
        findry.create(tmp_path / "index", cluster=f"{url}/name?shards=1")
    assert not (tmp_path / "index").exists()


def test_a_missing_permission_is_named(listen, tmp_path):
    cause = {"type": "security_exception", "reason": "no permissions for [cluster:monitor/main]"}
    with (
        listen(lambda *_: (403, {"error": {"root_cause": [cause], **cause}})) as url,
        pytest.raises(findry.ClusterError, match=r"\[cluster:monitor/main\]"),
    ):
        findry.create(tmp_path / "index", cluster=f"{url}/name")
