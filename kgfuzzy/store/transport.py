"""The SPARQL protocol over HTTP. SPARQLWrapper words each request, Requests sends it, and Tenacity repeats it."""

import os
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import tenacity
import urllib3
from SPARQLWrapper import INSERT, JSON, POST, POSTDIRECTLY, SELECT, URLENCODED, SPARQLWrapper

from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.progress import warn
from kgfuzzy.store.credentials import Credentials

TIMEOUT = 600.0  # seconds for one request
RETRIES, FIRST_PAUSE, LONGEST_PAUSE = 3, 1.0, 300.0  # the pause doubles, unless the server names a longer one
REDIRECTS = 5
LONGEST_FORM = 60_000  # bytes of a query, which encoding may treble; Jetty refuses a form over 200 kB
TIME_LIMIT = re.compile(r"(?i)timed out|time-?out|TimeLimitExceeded")  # QLever says so in a 429, Fuseki in a 503
# The 500s that pass: Virtuoso's deadlock, and Neptune's conflicts and shortages.
PASSING = re.compile(r"(?i)Virtuoso 40001|ConcurrentModification|Throttling|LimitExceeded|InternalFailure|retry")
Progress = Callable[..., None]


class Interrupted(KgfuzzyError):
    """A failure that may pass if the request is sent again, after the seconds that `retry_after` asks for."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(f"{cause}. Try again later.")
        self.cause, self.pause = cause, 0.0
        with suppress(urllib3.exceptions.InvalidHeader, ValueError):
            self.pause = urllib3.Retry().parse_retry_after(retry_after)


class Rejected(KgfuzzyError):
    """The server has ended the operation with an error."""


class Operation(SPARQLWrapper):
    """One query or update. SPARQLWrapper's own sending passes credentials on through redirects, so it is not used."""

    def __init__(self, url: str, text: str, update: bool, parameters: Mapping[str, str]) -> None:
        self.kind = INSERT if update else SELECT
        contact = re.sub(r"[^ -~]|[()]", "", os.environ.get("KGFUZZY_CONTACT", "")).strip()
        agent = f"kgfuzzy/{version('kgfuzzy')} {contact and f'({contact}) '}SPARQLWrapper"
        super().__init__(url, returnFormat=JSON, agent=agent)
        self.setMethod(POST)
        self.setRequestMethod(POSTDIRECTLY if update or len(text.encode()) > LONGEST_FORM else URLENCODED)
        self.setOnlyConneg(True)
        self.setQuery(text)
        for name, value in parameters.items():
            self.addParameter(name, value)

    def _parseQueryType(self, query: str) -> str:
        return self.kind  # the inherited guess reads words inside IRIs and strings as keywords

    def message(self) -> dict[str, Any]:
        request = self._createRequest()
        return {"data": request.data, "headers": request.headers}


class Transport:
    def __init__(self, url: str, update_url: str | None, timeout: float | None, variables: str) -> None:
        self.credentials, self.timeout = Credentials(variables), timeout or TIMEOUT
        self.url, self.update_url = url, update_url or url
        self.parameters: dict[str, str] = {}  # sent beside each query
        if not (is_http(self.url) and is_http(self.update_url)):
            raise UsageError("An endpoint's URL must start with http:// or https://, name a host and hold no spaces.")
        if "@" in urlsplit(self.url).netloc + urlsplit(self.update_url).netloc:
            raise UsageError(f"Take the credentials out of the URL, and set {variables}_USER and {variables}_PASSWORD.")

    def send(self, text: str, *, update: bool = False, advance: Progress | None = None) -> bytes:
        """The body of the server's answer. The operation must be safe to repeat."""

        def pause(state: Any) -> float:
            return max(FIRST_PAUSE * 2 ** (state.attempt_number - 1), state.outcome.exception().pause)

        def announce(state: Any) -> None:
            warn(f"{state.outcome.exception().cause}. Trying again in {state.upcoming_sleep:.0f} s.")

        passing = tenacity.retry_if_exception(lambda e: isinstance(e, Interrupted) and e.pause <= LONGEST_PAUSE)
        stop = tenacity.stop_after_attempt(RETRIES + 1)
        retrying = tenacity.Retrying(retry=passing, stop=stop, wait=pause, before_sleep=announce, reraise=True)
        url = self.update_url if update else self.url
        return retrying(self._attempt, url, Operation(url, text, update, self.parameters).message(), update, advance)

    def _attempt(self, start: str, message: dict[str, Any], update: bool, advance: Progress | None) -> bytes:
        url, deadline = start, time.monotonic() + self.timeout
        options = {"timeout": self.timeout, "verify": ssl.get_default_verify_paths().cafile or True, **message}
        try:
            for _ in range(REDIRECTS + 1):  # followed here, because Requests would drop the body
                auth = self.credentials.auth(trusted=same_server(start, url))
                with requests.post(url, auth=auth, stream=True, allow_redirects=False, **options) as response:
                    if not response.is_redirect:
                        return self._accepted(shown(start), response, _read(response, deadline, advance), update)
                    url = urljoin(url, response.headers["Location"])
                if not is_http(url) or "@" in urlsplit(url).netloc or (update and not same_server(start, url)):
                    break
            target = self.credentials.excerpt(shown(url))
            raise KgfuzzyError(f"{shown(start)} redirects to {target}. If that is the endpoint, give its URL.")
        except (OSError, urllib3.exceptions.HTTPError, ValueError) as error:
            if time.monotonic() >= deadline:
                raise KgfuzzyError(
                    f"{shown(start)} did not answer within {self.timeout:g} s. Raise --timeout."
                ) from None
            cause = error.args[0] if isinstance(error, requests.ConnectionError) else error
            if isinstance(cause, urllib3.exceptions.ProtocolError):
                raise Interrupted(f"{shown(start)} dropped the connection") from None
            reason = self.credentials.excerpt(str(getattr(cause, "reason", cause)).rpartition(": ")[2].strip("')\""))
            raise KgfuzzyError(f"{shown(start)} cannot be reached: {reason}. Check the URL.") from None

    def _accepted(self, name: str, response: requests.Response, body: bytes, update: bool) -> bytes:
        status, headers = response.status_code, response.headers
        page = headers.get("Content-Type", "").lower().startswith("text/html") and body.lstrip().startswith(b"<")
        said = body[:10_000].decode(errors="replace").partition("SPARQL query:")[0]
        timed_out = status in (429, 500, 503) and "Retry-After" not in headers and TIME_LIMIT.search(said)
        if timed_out or status == 206 or headers.get("X-SQL-State") == "S1TAT":
            raise KgfuzzyError(f"{name} ran into its own time limit, before a whole answer. Ask for less, or raise it.")
        if status in (429, 502, 503, 504) or (status == 500 and PASSING.search(said)):
            raise Interrupted(f"{name} is busy (HTTP {status})", headers.get("Retry-After", ""))
        if status == 403 and re.search("(?i)user.agent|robot", said):
            raise KgfuzzyError(f"{name} wants a way to reach you. Set KGFUZZY_CONTACT to your e-mail address or URL.")
        if status in (401, 403):
            raise KgfuzzyError(f"{name} refused access. {self.credentials.remedy}")
        if status < 300 and page and not update:
            raise KgfuzzyError(f"{name} answered with an HTML page. Give the URL of the SPARQL endpoint itself.")
        if status < 300:
            return body
        detail = "" if page else self.credentials.excerpt(said)
        remedy = "Check --update-endpoint and the right to write there" if update else "Check the URL and the query"
        raise Rejected(f"{name} answered HTTP {status}{detail and ': '}{detail.rstrip('.')}. {remedy}.")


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
    return start == url or not requests.Session().should_strip_auth(start, url)


def _read(response: requests.Response, deadline: float, advance: Progress | None) -> bytes:
    body = bytearray()
    while chunk := response.raw.read1(1 << 20, decode_content=True):
        body += chunk
        if time.monotonic() > deadline:  # the socket's time-out starts anew with each byte
            raise TimeoutError
        if advance:
            advance(0, f"{len(body) / 1e6:.0f} MB")
    return bytes(body)
