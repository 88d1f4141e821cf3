"""Chooses where a lab's broker listens, and makes its private certificates."""

import socket
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address

from swarmrig.errors import InputError
from swarmrig.lab.broker.address import is_loopback
from swarmrig.lab.settings import Certificates, Lab

# A certificate holds whatever a board's clock says, so a lab needs no time server and no renewal.
_ALWAYS = datetime(1970, 1, 2, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)


def configure(lab: Lab, host: str | None, tls: bool | None) -> None:
    """`host` is HOST, HOST:PORT or "auto". What is None stays as it was."""
    name, _, port = (host or lab.host or "auto").strip().partition(":")
    if port and not (port.isdecimal() and 0 < int(port) < 65536):
        raise InputError(f"--host {host}: write HOST or HOST:PORT.")
    if not name.replace(".", "").replace("-", "").isalnum() or name == "0.0.0.0":
        raise InputError(f"--host {host}: give the name or IPv4 address that boards can reach.")
    lab.host, lab.port = lan_address() if name == "auto" else name, int(port or lab.port)
    if tls is not None:
        lab.declines_tls = not tls
    _settle_tls(lab, lab.host, is_asked_for=bool(tls))


def load_secured() -> Lab:
    """Loads the lab, and gives it TLS if it is on the network and has not declined that."""
    lab = Lab.load()
    if lab.host and lab.tls is None:
        _settle_tls(lab, lab.host, is_asked_for=False)
        if lab.tls:
            lab.catch_up()
            lab.save()
    return lab


def _settle_tls(lab: Lab, host: str, is_asked_for: bool) -> None:
    if lab.declines_tls:
        lab.tls = None
    elif lab.tls and lab.tls.host == host:
        return
    elif lab.tls or is_asked_for or not is_loopback(host):
        lab.tls = make_certificates(host)


def lan_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # This sends nothing. It only picks a route.
        except OSError:
            raise InputError("cannot tell this machine's address. Give it with --host.") from None
        return str(probe.getsockname()[0])


def make_certificates(host: str, dates: tuple[datetime, datetime] = _ALWAYS) -> Certificates:
    """The CA's key is thrown away, so it can never vouch for anyone else."""
    from cryptography import x509  # This is slow to load, and seldom needed.
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca_name, name = map(x509.Name.from_rfc4514_string, ("CN=swarmrig lab", "CN=swarmrig broker"))
    # Older mbedTLS matches an address only if it is written as a name.
    names: list[x509.GeneralName] = [x509.DNSName(host)]
    with suppress(ValueError):
        names.append(x509.IPAddress(ip_address(host)))

    pem = serialization.Encoding.PEM
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key())

    def sign(subject: x509.Name, public: ec.EllipticCurvePublicKey, use: x509.ExtensionType) -> str:
        is_ca = subject == ca_name
        builder = (
            x509.CertificateBuilder(ca_name, subject, public, x509.random_serial_number(), *dates)
            .add_extension(x509.BasicConstraints(is_ca, None), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
            .add_extension(issuer_id, critical=False)
            .add_extension(use, critical=is_ca)
        )
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(pem).decode()

    # Of a key's nine uses, the sixth is to sign certificates.
    only_signs_certificates = x509.KeyUsage(*(place == 5 for place in range(9)))
    ca = sign(ca_name, ca_key.public_key(), only_signs_certificates)
    certificate = sign(name, key.public_key(), x509.SubjectAlternativeName(names))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Certificates(host, ca, certificate, secret.decode())
