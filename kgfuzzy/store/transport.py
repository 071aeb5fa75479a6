"""HTTP for the SPARQL protocol: credentials, redirects, retries and a deadline. It returns whole bodies only."""

import os
import re
import time
import urllib.request
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, IncompleteRead
from importlib.metadata import version
from urllib.parse import urljoin, urlsplit

from SPARQLWrapper import INSERT, JSON, POST, SELECT, SPARQLWrapper

from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.progress import warn

TIMEOUT = 600.0  # seconds for one request
PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry, where the server names no time
LONGEST_PAUSE = 300.0
REDIRECTS = 5
MOVED, BUSY = (301, 302, 303, 307, 308), (429, 502, 503, 504)
Progress = Callable[..., None]


class Interrupted(Exception):
    """A failure that may pass if the request is sent again."""

    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause


class Rejected(KgfuzzyError):
    """The server has ended the operation with an error."""


class Credentials:
    """What the environment holds under one prefix, such as KGFUZZY_USER and KGFUZZY_PASSWORD."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.user, self.password, token, scheme = (
            os.environ.get(f"{prefix}_{name}", "") for name in ("USER", "PASSWORD", "TOKEN", "AUTH")
        )
        token, scheme = token.strip(), scheme.lower()
        if scheme not in ("", "basic", "digest"):
            raise UsageError(f"{prefix}_AUTH must be basic or digest. A bearer token needs only {prefix}_TOKEN.")
        if not re.fullmatch(r"[!-~]*", token):
            raise UsageError(f"{prefix}_TOKEN holds a space or a character outside ASCII. Set it to the token alone.")
        pair = b64encode(os.fsencode(f"{self.user}:{self.password}")).decode()
        self.digest = bool(self.user) and scheme == "digest" and not token
        self.header = f"Bearer {token}" if token else f"Basic {pair}" if self.user and not self.digest else ""
        self.secrets = [secret for secret in (self.user and pair, token, self.password) if secret]

    def hidden(self, text: str) -> str:
        """Text from a server, without the secrets that it may repeat."""
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


class Operation(SPARQLWrapper):
    """One query or update. SPARQLWrapper's own sending passes credentials on through redirects, so it is not used."""

    def __init__(self, url: str, text: str, update: bool) -> None:
        self.kind = INSERT if update else SELECT
        super().__init__(url, returnFormat=JSON, agent=f"kgfuzzy/{version('kgfuzzy')} SPARQLWrapper")
        self.setMethod(POST)
        self.setOnlyConneg(True)
        self.setQuery(text)

    def _parseQueryType(self, query: str) -> str:
        return self.kind  # the inherited guess reads words inside IRIs and strings as keywords

    def request(self) -> urllib.request.Request:
        return self._createRequest()


class Transport:
    def __init__(self, url: str, update_url: str | None, timeout: float | None, variables: str) -> None:
        self.credentials = Credentials(variables)
        self.url, self.update_url = self._checked(url), self._checked(update_url or url)
        self.timeout = TIMEOUT if timeout is None else timeout
        if not 0 < self.timeout < 1e9:
            raise UsageError("--timeout must be a number of seconds above 0.")

    def send(self, text: str, *, update: bool = False, advance: Progress | None = None) -> bytes:
        """The body of the server's answer. The operation must be safe to repeat."""
        url, pauses = self.update_url if update else self.url, list(PAUSES)
        while True:
            try:
                return self._attempt(url, text, update, advance)
            except Interrupted as error:
                if not pauses or (error.pause or 0) > LONGEST_PAUSE:
                    raise KgfuzzyError(f"{shown(url)} {error}. Try again later.") from None
                pause = max(pauses.pop(0), error.pause or 0)
                warn(f"{shown(url)} {error}. Trying again in {pause:.0f} s.")
                time.sleep(pause)

    def _attempt(self, start: str, text: str, update: bool, advance: Progress | None) -> bytes:
        url, deadline = start, time.monotonic() + self.timeout
        try:
            for _ in range(REDIRECTS + 1):
                with self._open(url, text, update, trusted=same_server(start, url)) as response:
                    if response.status not in MOVED:
                        return self._accepted(start, response, _read(response, deadline, advance), update)
                    url = urljoin(url, response.headers.get("Location", ""))
                if not is_http(url) or "@" in urlsplit(url).netloc or (update and not same_server(start, url)):
                    break
            target = self.credentials.hidden(shown(url))
            raise KgfuzzyError(f"{shown(start)} redirects to {target}. If that is the endpoint, give its URL.")
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                message = f"{shown(start)} did not answer within {self.timeout:g} s. Raise --timeout."
            elif isinstance(cause, ConnectionResetError | BrokenPipeError | ConnectionAbortedError | IncompleteRead):
                raise Interrupted("dropped the connection") from None
            else:
                message = f"{shown(start)} cannot be reached: {self._excerpt(str(cause))}. Check the URL."
            raise KgfuzzyError(message) from None

    def _open(self, url: str, text: str, update: bool, trusted: bool) -> HTTPResponse:
        request, opener = Operation(url, text, update).request(), urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler):
            opener.add_handler(handler())
        if request.type == "https":
            opener.add_handler(urllib.request.HTTPSHandler())
        if trusted and self.credentials.header:
            request.add_header("Authorization", self.credentials.header)
        response: HTTPResponse = opener.open(request, timeout=self.timeout)
        challenges = response.headers.get_all("WWW-Authenticate", []) if response.status == 401 else []
        challenges = [challenge for challenge in challenges if challenge.lower().startswith("digest ")]
        if not (trusted and self.credentials.digest and challenges):
            return response
        response.close()
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, url, self.credentials.user, self.credentials.password)
        digest = urllib.request.HTTPDigestAuthHandler(passwords)
        opener.add_handler(digest)
        if (answer := digest.retry_http_digest_auth(request, challenges[0])) is None:
            raise self._refused(url)
        return answer

    def _accepted(self, url: str, response: HTTPResponse, body: bytes, update: bool) -> bytes:
        status, headers, name = response.status, response.headers, shown(url)
        if status == 206 or headers.get("X-SQL-State") == "S1TAT":
            raise KgfuzzyError(
                f"{name} ran into its own time limit and gave a partial answer. Ask for less, or raise that limit."
            )
        if status in BUSY or (status == 500 and body.startswith(b"Virtuoso 40001")):  # 40001 is a deadlock
            raise Interrupted(f"is busy (HTTP {status})", retry_after(headers.get("Retry-After", "")))
        if status in (401, 403):
            raise self._refused(url)
        page = headers.get_content_type() == "text/html" and body.lstrip().startswith(b"<")
        if status < 300 and not (page and not update):
            return body
        if status < 300:
            raise KgfuzzyError(f"{name} answered with an HTML page. Give the URL of the SPARQL endpoint itself.")
        detail = "" if page else self._excerpt(body[:10_000].decode(errors="replace").partition("SPARQL query:")[0])
        remedy = "Check --update-endpoint and the right to write there" if update else "Check the URL and the query"
        raise Rejected(f"{name} answered HTTP {status}{detail and ': '}{detail.rstrip('.')}. {remedy}.")

    def _refused(self, url: str) -> KgfuzzyError:
        prefix = self.credentials.prefix
        return KgfuzzyError(
            f"{shown(url)} refused access. Set {prefix}_USER and {prefix}_PASSWORD, with {prefix}_AUTH=digest "
            f"if the server asks for that, or {prefix}_TOKEN."
        )

    def _excerpt(self, text: str) -> str:
        printable = "".join(c if c.isprintable() else " " for c in self.credentials.hidden(text))
        return " ".join(printable.split())[:300]

    def _checked(self, url: str) -> str:
        if not is_http(url):
            raise UsageError("An endpoint's URL must start with http:// or https://, name a host and hold no spaces.")
        if "@" in urlsplit(url).netloc:
            prefix = self.credentials.prefix
            raise UsageError(f"Take the credentials out of the URL, and set {prefix}_USER and {prefix}_PASSWORD.")
        return url


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.split() == [url]
    except ValueError:
        return False


def shown(url: str) -> str:
    """The URL for messages and records: without its user and query string, which may hold secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def same_server(start: str, url: str) -> bool:
    """Whether a redirect stays with the server that the user named, at most moving from http to https."""
    old, new = urlsplit(start), urlsplit(url)
    upgraded = (old.scheme, new.scheme, old.port) == ("http", "https", None)
    return (old.hostname, old.port) == (new.hostname, new.port) and (old.scheme == new.scheme or upgraded)


def retry_after(value: str) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    with suppress(ValueError):
        return int(value) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    return None


def _read(response: HTTPResponse, deadline: float, advance: Progress | None) -> bytes:
    body = bytearray()
    while chunk := response.read1(1 << 20):
        body += chunk
        if time.monotonic() > deadline:  # the socket's time-out starts anew with each byte
            raise TimeoutError
        if advance:
            advance(0, f"{len(body) / 1e6:.0f} MB")
    if response.length:
        raise IncompleteRead(b"")
    return bytes(body)
