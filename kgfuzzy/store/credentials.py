"""A server's credentials, which the environment holds under one prefix, as in KGFUZZY_USER."""

import os
import re
from base64 import b64encode
from collections.abc import Callable

from requests import PreparedRequest
from requests.auth import HTTPDigestAuth

from kgfuzzy.errors import UsageError


class Credentials:
    def __init__(self, prefix: str) -> None:
        user, password, token, scheme = (
            os.environ.get(f"{prefix}_{name}", "") for name in ("USER", "PASSWORD", "TOKEN", "AUTH")
        )
        token, scheme = token.strip(), scheme.lower()
        if scheme not in ("", "basic", "digest"):
            raise UsageError(f"{prefix}_AUTH must be basic or digest. A bearer token needs only {prefix}_TOKEN.")
        if not re.fullmatch(r"[!-~]*", token):
            raise UsageError(f"{prefix}_TOKEN holds a space or a character outside ASCII. Set it to the token alone.")
        pair = b64encode(os.fsencode(f"{user}:{password}")).decode()
        self.digest = HTTPDigestAuth(user, password) if user and scheme == "digest" and not token else None
        self.header = f"Bearer {token}" if token else f"Basic {pair}" if user else ""
        self.secrets = [secret for secret in (user and pair, token, password) if secret]
        self.remedy = (
            f"Set {prefix}_USER and {prefix}_PASSWORD, with {prefix}_AUTH=digest if the server asks for that, "
            f"or {prefix}_TOKEN."
        )

    def auth(self, trusted: bool) -> Callable[[PreparedRequest], PreparedRequest]:
        """What signs a request. It is never None, which would make Requests look in ~/.netrc."""

        def sign(request: PreparedRequest) -> PreparedRequest:
            request.headers.update({"Authorization": self.header} if trusted and self.header else {})
            return request

        return self.digest if trusted and self.digest else sign

    def excerpt(self, text: str) -> str:
        """The start of a server's text, on one line, without the secrets that it may repeat."""
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:300]
