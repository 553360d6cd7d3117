"""Base64, URL and CSV encodings, and hashes. The rarely used import their own libraries, to start quickly."""

import base64
import hashlib
from functools import partial

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, text
from blueprint_compiler.hcl.limits import check_items
from blueprint_compiler.hcl.values import ListValue, Value, excerpt


def _utf8(string: str) -> bytes:
    return string.encode(errors="replace")


def _digest(algorithm: str, string: str) -> bytes:
    return hashlib.new(algorithm, _utf8(string), usedforsecurity=False).digest()


def _hex_digest(algorithm: str, string: str) -> str:
    return _digest(algorithm, string).hex()


def _base64_digest(algorithm: str, string: str) -> str:
    return base64.b64encode(_digest(algorithm, string)).decode()


for _name in ("md5", "sha1", "sha256", "sha512"):
    function(_name, text)(partial(_hex_digest, _name))
for _name in ("sha256", "sha512"):
    function(f"base64{_name}", text)(partial(_base64_digest, _name))


@function("urlencode", text)
def urlencode(string: str) -> str:
    from urllib.parse import quote_plus

    return quote_plus(_utf8(string))


@function("base64encode", text)
def base64encode(string: str) -> str:
    return base64.b64encode(_utf8(string)).decode()


@function("base64decode", text)
def base64decode(string: str) -> str:
    try:
        return base64.b64decode(string.replace("\r", "").replace("\n", ""), validate=True).decode()
    except ValueError:
        raise EvaluationError(f"{excerpt(string)} is not text in base64") from None


@function("uuidv5", text, text)
def uuidv5(namespace: str, name: str) -> str:
    import uuid

    named = {
        "dns": uuid.NAMESPACE_DNS,
        "url": uuid.NAMESPACE_URL,
        "oid": uuid.NAMESPACE_OID,
        "x500": uuid.NAMESPACE_X500,
    }
    try:
        space = named.get(namespace) or uuid.UUID(namespace)
    except ValueError:
        raise EvaluationError(f"{excerpt(namespace)} is not dns, url, oid, x500 or a UUID") from None
    return str(uuid.uuid5(space, _utf8(name).decode()))


@function("csvdecode", text)
def csvdecode(source: str) -> Value:
    import csv
    import io

    check_items(source.count(",") + source.count("\n"))
    try:
        rows = [row for row in csv.reader(io.StringIO(source), strict=True) if row]
    except csv.Error as error:
        raise EvaluationError(f"the text is not valid CSV: {error}") from None
    if not rows or len(set(rows[0])) < len(rows[0]):
        raise EvaluationError("the first line of the CSV must name each column once")
    if any(len(row) != len(rows[0]) for row in rows):
        raise EvaluationError("every line of the CSV must have as many fields as the first")
    return ListValue(dict(zip(rows[0], row, strict=True)) for row in rows[1:])
