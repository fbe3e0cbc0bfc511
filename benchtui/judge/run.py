"""Making a plan's calls, a few at a time, and saving each result as it arrives."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchtui import progress
from benchtui.errors import InputError
from benchtui.judge.endpoint import CallFailed, Endpoint, ItemRefused, Stopped
from benchtui.judge.plan import Plan
from benchtui.judge.prompt import BadReply, Item, Question
from benchtui.judge.results import Result, ResultLog
from benchtui.text import encodable

#: This many calls in a row with no reply mean that the server is at fault, not the items.
GIVE_UP_AFTER = 20


@dataclass
class Tally:
    answered: int = 0
    failures: Counter[str] = field(default_factory=Counter)

    @property
    def failed(self) -> int:
        return self.failures.total()


def ask(endpoint: Endpoint, question: Question, item: Item, perspective: str) -> dict[str, Any]:
    """One answer. A model that gives a bad reply is told why, and asked once more."""
    asked = question.messages(item, perspective)
    reply = endpoint.ask(asked)
    try:
        return question.answer_in(reply.text)
    except BadReply as fault:
        if not reply.cut_short:
            reply = endpoint.ask(asked + question.correction(reply.text, fault), after=reply)
    try:
        return question.answer_in(reply.text)
    except BadReply:
        if reply.cut_short:
            raise BadReply(
                f"the reply was cut off at {endpoint.max_tokens:,} tokens (--max-tokens)"
            ) from None
        raise


class JudgeRun:
    def __init__(self, plan: Plan, endpoint: Endpoint, log: ResultLog, rater: str) -> None:
        self.tally = Tally()
        self._endpoint, self._log, self._rater = endpoint, log, rater
        self._question = plan.question
        self._total = len(plan.calls)
        self._calls = iter(plan.calls)
        self._lock = threading.Condition()
        self._working = 0
        self._unanswered = 0
        self._fault: Exception | None = None

    def execute(self, concurrency: int, on_interrupt: Callable[[], None] = lambda: None) -> None:
        """Make the calls. However it ends, replies that are already paid for are awaited and saved."""
        try:
            for _ in range(min(concurrency, self._total)):
                # Daemons, so that a second Ctrl+C ends the program without waiting.
                threading.Thread(target=self._work, daemon=True).start()
            while not self._finished():
                label = f"Judging: {self.tally.answered:,} answered, {self.tally.failed:,} failed"
                progress.report(label, self.tally.answered + self.tally.failed, self._total)
        except KeyboardInterrupt:
            self._endpoint.stop.set()
            on_interrupt()
            raise
        finally:
            self._endpoint.stop.set()
            while not self._finished():
                pass
        if self._fault:
            raise self._fault

    def _finished(self) -> bool:
        def idle() -> bool:
            done = self.tally.answered + self.tally.failed == self._total
            return not self._working and (done or self._endpoint.stop.is_set())

        with self._lock:
            return self._lock.wait_for(idle, timeout=0.1)

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._endpoint.stop.is_set() or (call := next(self._calls, None)) is None:
                    return
                self._working += 1
            try:
                self._judge(*call)
            except Stopped:
                pass
            except Exception as error:  # raised again in the caller's thread
                self._fault = self._fault or error
                self._endpoint.stop.set()
            finally:
                with self._lock:
                    self._working -= 1
                    self._lock.notify()

    def _judge(self, item: Item, perspective: str) -> None:
        result = partial(
            Result,
            task=item.task,
            item=item.item,
            perspective=perspective,
            rater=self._rater,
            model=self._endpoint.model,
            prompt_version=self._question.version,
            text_hash=item.text_hash(),
        )
        try:
            answer = ask(self._endpoint, self._question, item, perspective)
        except (BadReply, CallFailed) as failure:
            error = self._endpoint.redact(str(failure))
            self._log.append(result(ok=False, error=error))
            with self._lock:
                self.tally.failures[error] += 1
                answered = isinstance(failure, BadReply | ItemRefused)
                self._unanswered = 0 if answered else self._unanswered + 1
                if self._unanswered >= GIVE_UP_AFTER:
                    raise InputError(
                        f"Stopped after {GIVE_UP_AFTER} failed calls in a row to {self._endpoint.address}. "
                        f"The last: {error.rstrip('.')}. Put that right, and run the same command to go on."
                    ) from None
        else:
            for key, value in answer.items():
                answer[key] = encodable(self._endpoint.redact(value)) if isinstance(value, str) else value
            self._log.append(result(ok=True, answer=answer))
            with self._lock:
                self.tally.answered += 1
                self._unanswered = 0
