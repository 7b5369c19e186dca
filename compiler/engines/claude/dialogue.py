"""One task put to the model: its tool calls, its typed reply, and the one retry that names what was wrong."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import msgspec

from freshwiki.errors import EngineError, UnusableReply
from freshwiki.sources.net.http import at_once

from ...logs import get_logger
from ...usage import Meter
from ..budget import PRICES, undated
from . import prompting
from .api import Api, Message
from .replies import Shape, schema

S = TypeVar("S", bound=Shape)
T = TypeVar("T")
R = TypeVar("R")

MAX_TOKENS = 8000
"""For a reply and the thinking before it."""
TOOL_ROUNDS = 4
BATCHES_AT_ONCE = 4
FAULTS_NAMED = 20
_CACHED = {"type": "ephemeral"}
_STOPS = {
    "max_tokens": "was cut off before it finished its reply. Ask something narrower, or raise the budget",
    "refusal": "refused the request. Reword the question",
    "model_context_window_exceeded": "was sent more text than it can read. Choose a model with a longer context",
}

log = get_logger(__name__)


class Fault(Exception):
    """What is wrong with part of a reply. It may repeat the model's words, so it is shown only to the model."""


class Faults(list[str]):
    @contextmanager
    def of(self, part: str) -> Iterator[None]:
        """Notes a Fault in this part, and goes on to the next."""
        try:
            yield
        except Fault as fault:
            self.append(f"{part}: {fault}")


def offered(number: int, items: Sequence[T]) -> T:
    """The model counts from 1."""
    if not 1 <= number <= len(items):
        raise Fault(f"{number} is not one of the numbers given.")
    return items[number - 1]


class Tools(Protocol):
    definitions: list[dict[str, Any]]

    def run(self, calls: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """A tool_result block for each tool_use block."""


@dataclass(frozen=True)
class Task(Generic[S]):
    name: str
    """Of its file in prompts/."""
    shape: type[S]
    large: bool = False
    effort: str = "low"
    limits: tuple[tuple[str, int], ...] = ()
    keeps_parts: bool = False
    """If the retry cannot be made, what passed the first time is used."""


def output_config(model: str, shape: type[Shape], effort: str) -> dict[str, Any]:
    config = {"format": {"type": "json_schema", "schema": schema(shape)}}
    return {**config, "effort": effort} if undated(model) in PRICES else config  # older models reject an effort


class Dialogue(Generic[S]):
    def __init__(self, api: Api, task: Task[S], meter: Meter, tools: Tools | None = None, /, **material: str) -> None:
        self._api, self._task, self._meter, self._tools = api, task, meter, tools
        self.model = api.settings.large_model if task.large else api.settings.small_model
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": prompting.message(task.name, **material)}]
        self._rounds = 0
        self._research_ends = time.monotonic() + api.settings.timeout

    def ask(self, check: Callable[[S, Faults], T]) -> list[tuple[T, Faults]]:
        """What `check` made of each readable reply: one, or two if the first had faults. Raises EngineError if none."""
        results: list[tuple[T, Faults]] = []
        for is_retry in (False, True):
            try:
                message = self._reply()
            except EngineError:
                if results and self._task.keeps_parts:
                    break
                raise
            faults = Faults()
            try:
                reply = msgspec.json.decode(message.text, type=self._task.shape)
            except (msgspec.DecodeError, RecursionError) as error:
                faults.append(f"It is not one JSON object of the shape asked for: {error}")
            else:
                results.append((check(reply, faults), faults))
            if faults:
                log.info("The reply of %s to the task %s had %d faults", self.model, self._task.name, len(faults))
            if not faults or is_retry:
                break
            named = "\n".join(prompting.block("line", prompting.clip(fault, 500)) for fault in faults[:FAULTS_NAMED])
            self._continue(message, prompting.message("repair", faults=named))
        if not results:
            raise UnusableReply(
                f"{self.model} twice sent a reply that cannot be read. Try again, or use another model."
            )
        return results

    def _reply(self) -> Message:
        while True:
            may_research = self._may_research()
            message = self._api.send(self._request(may_research), self._meter)
            if message.stop_reason in ("end_turn", "schema_enforcement_failed"):
                return message
            calls = [block for block in message.content if block.get("type") == "tool_use"]
            if not (message.stop_reason == "tool_use" and calls and self._tools and may_research):
                why = _STOPS.get(message.stop_reason or "", "stopped without a reply. Try again, or use another model")
                raise UnusableReply(f"{self.model} {why}.")
            self._rounds += 1
            self._continue(message, self._tools.run(calls))

    def _may_research(self) -> bool:
        """Research stops while there is still time and money to answer from what it found."""
        affordable = self._meter.usd <= self._api.budget.limit(self._meter) / 2
        return self._rounds < TOOL_ROUNDS and affordable and time.monotonic() < self._research_ends

    def _request(self, may_research: bool) -> dict[str, Any]:
        task = self._task
        system = prompting.instructions(task.name, **dict(task.limits))
        request = {
            "model": self.model,
            "max_tokens": MAX_TOKENS,
            "system": [{"type": "text", "text": system, "cache_control": _CACHED}],
            "messages": self._messages,
            "output_config": output_config(self.model, task.shape, task.effort),
        }
        if self._tools:
            request |= {"tools": self._tools.definitions, "tool_choice": {"type": "auto" if may_research else "none"}}
        if self._rounds and may_research:  # a cache write costs extra, and most questions end at the first call
            request["cache_control"] = _CACHED
        return request

    def _continue(self, message: Message, response: str | list[dict[str, Any]]) -> None:
        # The API rejects a blank text block, and a tool call that has no result.
        kinds = ("thinking", "redacted_thinking", *(() if isinstance(response, str) else ("tool_use",)))
        said = [block for block in message.content if block.get("type") in kinds or str(block.get("text", "")).strip()]
        if any(block.get("type") in ("text", "tool_use") for block in said):
            self._messages.append({"role": "assistant", "content": said})
        self._messages.append({"role": "user", "content": response})


def in_batches(work: Callable[[Sequence[T]], dict[int, R]], batches: Sequence[Sequence[T]]) -> list[R | None]:
    """A result for each item. `work` keys its results by number. Raises EngineError only if every batch does."""

    def attempt(batch: Sequence[T]) -> dict[int, R] | EngineError:
        try:
            return work(batch)
        except EngineError as error:
            return error

    done = at_once(attempt, batches, BATCHES_AT_ONCE)
    errors = [result for result in done if isinstance(result, EngineError)]
    if errors and len(errors) == len(done):
        raise errors[0]
    return [
        None if isinstance(result, EngineError) else result.get(number)
        for batch, result in zip(batches, done, strict=True)
        for number in range(1, len(batch) + 1)
    ]


def batched(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
