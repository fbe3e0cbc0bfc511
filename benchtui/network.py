"""What the two commands that use a network, `fetch` and `judge`, have in common. It imports httpx."""

import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import ip_address

import httpx

from benchtui.errors import InputError
from benchtui.version import __version__

RETRY_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529})
CONNECT_SECONDS = 15.0


def web_address(text: str, option: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 1 << 16:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    # The text is not repeated, since it may hold a password.
    raise InputError(f"{option} is not a web address. Begin it with http:// or https://, then the host.")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def open_client(url: httpx.URL, timeout: float) -> httpx.Client:
    """A client that uses the environment's proxy, except for this machine, which a proxy cannot reach."""
    try:
        return httpx.Client(
            headers={"User-Agent": f"benchtui/{__version__}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=None),
            trust_env=url.scheme == "https" or not is_loopback(url),
            mounts={f"all://{url.netloc.decode()}": None} if is_loopback(url) else None,
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        raise InputError(
            f"The network settings cannot be used ({type(error).__name__}). Check HTTPS_PROXY, ALL_PROXY "
            "and SSL_CERT_FILE. A SOCKS proxy needs the package socksio."
        ) from None


def retry_after(response: httpx.Response) -> float | None:
    """Seconds that the server asks us to wait, which it may give as a number or as a date."""
    asked = response.headers.get("Retry-After", "")
    try:
        seconds = float(asked)
    except ValueError:
        try:
            moment = parsedate_to_datetime(asked)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0) if math.isfinite(seconds) else None
