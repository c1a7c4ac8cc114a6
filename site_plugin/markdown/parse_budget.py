"""Limits the work of one parse, since some markup takes markdown-it far more than linear time."""

from time import thread_time

from markdown_it.parser_inline import ParserInline
from markdown_it.rules_inline import StateInline
from markdown_it.utils import EnvType

_BASE_STEPS, _STEPS_PER_CHARACTER = 20_000, 1
_BASE_CPU_SECONDS, _CPU_SECONDS_PER_CHARACTER = 2, 1e-5
_CLOCK_INTERVAL = 64  # steps: reading the clock is a system call


class MarkupLimitError(Exception):
    """A text exceeded its `ParseBudget`."""


class ParseBudget:
    """The steps and CPU time that a text of `length` characters may take."""

    def __init__(self, length: int) -> None:
        self._remaining_steps = _BASE_STEPS + _STEPS_PER_CHARACTER * length
        self._deadline = thread_time() + _BASE_CPU_SECONDS + _CPU_SECONDS_PER_CHARACTER * length

    def record_step(self) -> None:
        self._remaining_steps -= 1
        if self._remaining_steps % _CLOCK_INTERVAL:
            return
        if self._remaining_steps <= 0 or thread_time() > self._deadline:
            raise MarkupLimitError


def record_step(env: EnvType) -> None:
    """Count one step against the budget in `env`, if it has one."""
    if budget := env.get("budget"):
        budget.record_step()


class BudgetedInlineParser(ParserInline):
    """Counts lookahead, which unclosed brackets repeat at every level of nesting."""

    def skipToken(self, state: StateInline) -> None:
        record_step(state.env)
        super().skipToken(state)
