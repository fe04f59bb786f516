"""A certificate for a test's own TLS server."""

from .processes import program


def make_certificate(stack, name="server", subject="IP:127.0.0.1"):
    """The paths of a self-signed certificate and its key."""
    certificate, key = stack.directory / f"{name}.pem", stack.directory / f"{name}.key"
    stack.run(program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
              "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj", f"/CN={name}",
              "-addext", f"subjectAltName={subject}", "-out", certificate, "-keyout", key)
    return certificate, key
