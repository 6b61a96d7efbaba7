"""TLS certificates that follow from a cluster's token.

Every holder of the token derives the same certificate authority from it, and has that sign a
certificate for its own machine. So the token is still the only thing to copy between machines.
"""

import datetime
import ipaddress
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

_AUTHORITY = "gridsolve cluster"
# The clocks of the nodes may differ, and the token does not expire either.
_VALID_FROM = datetime.datetime(2000, 1, 1)
_VALID_UNTIL = datetime.datetime(9999, 1, 1)


class CertificateFiles(NamedTuple):
    authority: Path
    certificate: Path
    key: Path


class Authority:
    """The certificate authority of the cluster that has this token."""

    def __init__(self, token: str) -> None:
        # Anyone who connects sees a signature, and can test guesses at the token against it.
        # scrypt makes each guess slow.
        derivation = Scrypt(salt=b"gridsolve certificate authority", length=31, n=2**14, r=8, p=1)
        secret = int.from_bytes(derivation.derive(token.encode(errors="surrogateescape")), "big")
        # 31 bytes always make a number below the order of the curve, and a key may not be 0.
        self._key = ec.derive_private_key(secret + 1, ec.SECP256R1())

    def issue(self, addresses: Iterable[str], folder: Path) -> CertificateFiles:
        """Write a new key, and a certificate for these IP addresses in their order, to a folder."""
        key = ec.generate_private_key(ec.SECP256R1())
        names: list[x509.GeneralName] = [
            x509.IPAddress(ipaddress.ip_address(one)) for one in dict.fromkeys(addresses)
        ]
        names.append(x509.DNSName("localhost"))
        authority = self._sign(_AUTHORITY, self._key, x509.BasicConstraints(ca=True, path_length=0))
        certificate = self._sign("gridsolve node", key, x509.SubjectAlternativeName(names))
        private = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        files = CertificateFiles(
            folder / "tls-authority.pem", folder / "tls-certificate.pem", folder / "tls-key.pem"
        )
        for path, content in zip(files, (authority, certificate, private), strict=True):
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
        return files

    def _sign(
        self, subject: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> bytes:
        """Return a certificate for `key` in PEM form, signed by this authority."""
        certificate = (
            x509.CertificateBuilder()
            .issuer_name(_name(_AUTHORITY))
            .subject_name(_name(subject))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(_VALID_FROM)
            .not_valid_after(_VALID_UNTIL)
            .add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
            .sign(self._key, hashes.SHA256())
        )
        return certificate.public_bytes(serialization.Encoding.PEM)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
