"""Recognises credential files: private keys, service-account keys and tables of passwords."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from findry.document.field_roles import bare
from findry.document.model import Record
from findry.errors import SourceError
from findry.ingest.item import Item
from findry.ingest.problem import reading_errors

_SECRET_FIELD = re.compile(
    r"(?:(?:passwords?|passwd|passphrase|passcode|passwort|kennwort|wachtwoord|motdepasse"
    r"|contraseña|lösenord|passord|adgangskode|salasana|hasło|пароль|密码|密碼|パスワード|비밀번호)"
    r"(?:hash)?|privatekey|secretkey|secretaccesskey|clientsecret|apisecret)\d*$|^(?:pwd|senha)$"
)
_REMARK = re.compile(r"\(.*\)|[:*]")  # as in "Password (current):"
_NOT_SECRETS = frozenset({"", "yes", "no", "y", "n", "true", "false", "n/a", "none"})
# A whole key. A manual that names the header, or shows a key with its middle cut, has none.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=.{0,300}[A-Za-z\d+/]{60})"
    r"(?:(?!\.\.|…|-----).){60,20000}-----END"
    r"|Private-Lines: \d+\s+[A-Za-z\d+/]{40}|AGE-SECRET-KEY-1[A-Z\d]{58}",
    re.DOTALL,
)
_KEY_EXTENSIONS = ("", "pem", "key", "p8", "ppk", "asc")
_MAX_KEY_FILE_BYTES = 2**16


class CredentialError(SourceError):
    """A file holds credentials, so it is left out. The message says what was seen."""


def without_credentials(records: Iterable[Record], is_whole_item: bool) -> Iterator[Record]:
    """The same records, until one has a value in a field that is named like a password.

    A private key counts only in a record that is its whole item: one message that quotes a key
    doesn't make a mailbox a credential file.
    """
    for record in records:
        texts, values = record.contents[:2]
        for field, value in chain(texts, values):
            if _is_secret_field(field) and _may_be_secret(value):
                raise CredentialError(f'it has credentials under "{field:.60}"')
        if is_whole_item and any(_has_private_key(text) for _, text in texts):
            raise CredentialError("it holds a private key")
        yield record


def is_key_file(item: Item) -> bool:
    """Whether a file that no extractor reads, such as id_rsa or server.pem, is a private key."""
    with reading_errors():
        may_be_key = item.extension in _KEY_EXTENSIONS and (item.size or 0) <= _MAX_KEY_FILE_BYTES
        return may_be_key and _has_private_key(item.read().decode("latin-1"))


def _has_private_key(text: str) -> bool:
    return ("KEY" in text or "Private-" in text) and bool(_PRIVATE_KEY.search(text))


@lru_cache(maxsize=4096)
def _is_secret_field(field: str) -> bool:
    return bool(_SECRET_FIELD.search(bare(_REMARK.sub("", field.rpartition(".")[2]))))


def _may_be_secret(value: object) -> bool:
    """Whether a value could be a secret.

    A flag under "has password" can't, and nor can a label in a file of translations.
    """
    return str(value).lower() not in _NOT_SECRETS and not _is_secret_field(str(value)[:100])
