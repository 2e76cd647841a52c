"""A chat-completions endpoint that the user names."""

import logging
import os
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import httpx

from ...schemas.errors import BikeforgeError

URL_VARIABLE, MODEL_VARIABLE = "BIKEFORGE_LLM_URL", "BIKEFORGE_LLM_MODEL"
KEY_VARIABLE, PARALLEL_VARIABLE = "BIKEFORGE_LLM_KEY", "BIKEFORGE_LLM_PARALLEL"
TOKENS_VARIABLE = "BIKEFORGE_LLM_MAX_TOKENS"
MOST_PARALLEL = 64
TRIES, FIRST_WAIT_S, LONGEST_WAIT_S = 7, 1.0, 120.0
CONNECT_TIMEOUT_S, REPLY_TIMEOUT_S = 15.0, 600.0
_PASSING_STATUSES = (408, 409, 429)  # and every 5xx
_SHORTEST_SECRET = 6
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

type Messages = list[dict[str, str]]

log = logging.getLogger(__name__)


class Reply(NamedTuple):
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Endpoint:
    """`url` is the part before /chat/completions. The key stays in the environment."""

    url: str
    model: str
    parallel: int = 4
    max_tokens: int = 16_000  # of a reply: 720 values, with room to think first

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.url)
        except httpx.InvalidURL:
            url = httpx.URL()
        # The URL is not quoted back, in case it holds a secret.
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
            raise BikeforgeError(
                "The language model's URL must be like http://127.0.0.1:8000/v1, with no password "
                f"or query. A key goes in {KEY_VARIABLE}."
            )
        if not 1 <= self.parallel <= MOST_PARALLEL:
            raise BikeforgeError(f"{PARALLEL_VARIABLE} must be 1 to {MOST_PARALLEL}.")
        if self.max_tokens < 1:
            raise BikeforgeError(f"{TOKENS_VARIABLE} must be a whole number above 0.")
        if not (_key().isascii() and _key().isprintable()):
            raise BikeforgeError(f"{KEY_VARIABLE} holds characters that no key has.")

    @classmethod
    def from_environment(cls) -> Self:
        url, model = os.environ.get(URL_VARIABLE), os.environ.get(MODEL_VARIABLE)
        if not (url and model):
            raise BikeforgeError(
                f"llm has no default endpoint. Set {URL_VARIABLE} (such as "
                f"http://127.0.0.1:8000/v1), {MODEL_VARIABLE} and, if it needs one, {KEY_VARIABLE}."
            )
        counts = _count(PARALLEL_VARIABLE, cls.parallel), _count(TOKENS_VARIABLE, cls.max_tokens)
        return cls(url.strip(), model.strip(), *counts)

    def client(self) -> httpx.Client:
        url = httpx.URL(self.url)
        is_local = url.host in _LOOPBACK_HOSTS
        if _key() and url.scheme == "http" and not is_local:
            log.warning("The key goes to %s unencrypted. Use https if it has it.", url.host)
        return httpx.Client(
            headers={"Authorization": f"Bearer {_key()}"} if _key() else {},
            timeout=httpx.Timeout(REPLY_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
            trust_env=not is_local,  # a proxy would not find this machine's own server
        )

    def ask(
        self,
        client: httpx.Client,
        messages: Messages,
        stop: threading.Event,
        on_retry: Callable[[str], None],
    ) -> Reply | None:
        """Tries again after faults that may pass, each time waiting longer. None once stopped."""
        url = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        body = {"model": self.model, "messages": messages, "max_completion_tokens": self.max_tokens}
        fault, wait_s = "", 0.0
        for attempt in range(TRIES):
            if stop.wait(wait_s):
                return None
            wait_s = FIRST_WAIT_S * 2**attempt * random.SystemRandom().uniform(0.75, 1.25)
            try:
                response = client.post(url, json=body)
            except httpx.RequestError as error:
                fault = _without_key(f"{type(error).__name__}: {error}")
            else:
                if response.is_success and (reply := _reply(response)):
                    return reply
                fault = f"HTTP {response.status_code}: {_without_key(response.text)[:300]!r}"
                if response.is_success:
                    fault = f"no chat completion in {fault}"
                elif not (response.is_server_error or response.status_code in _PASSING_STATUSES):
                    raise BikeforgeError(f"{url} refused the request. {fault}")
                wait_s = min(max(wait_s, _retry_after_s(response)), LONGEST_WAIT_S)
            on_retry(fault)
        raise BikeforgeError(f"{url} failed {TRIES} times in a row, last with {fault}")


def _count(variable: str, default: int) -> int:
    """0, which no setting takes, if the variable is no whole number."""
    text = os.environ.get(variable) or str(default)
    return int(text) if text.isdecimal() else 0


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _without_key(text: str) -> str:
    """Some servers quote the request back. A dummy key, such as "1", must not spoil a reply."""
    return text.replace(_key(), "[key]") if len(_key()) >= _SHORTEST_SECRET else text


def _retry_after_s(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    return float(asked) if asked.isdecimal() else 0.0


def _reply(response: httpx.Response) -> Reply | None:
    try:
        choice = response.json()["choices"][0]
        content = choice["message"].get("content") or ""  # a refusal has none
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        cut_off = choice.get("finish_reason") in ("length", "content_filter")
        return Reply(_without_key(content), cut_off)
    except ValueError, LookupError, TypeError, AttributeError:
        return None
