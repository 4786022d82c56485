"""How any code says that something cannot be known or done."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from s2s.parsers.source import Span
from s2s.remarks import Finding, Rule


class Refusal(Exception):
    """Ends the work on one construct; the pass turns it into a remark and goes on.

    `cause` and `cure` are clauses worded for the user. Code that several passes share has no
    rule to refuse by, and may have no place: the pass adds those with `refusing`.
    """

    def __init__(
        self, cause: str, cure: str = "", span: Span | None = None, rule: Rule | None = None
    ) -> None:
        super().__init__(cause, cure)
        self.cause, self.cure, self.span, self.rule = cause, cure, span, rule

    def __str__(self) -> str:
        return f"{self.cause}; {self.cure}" if self.cure else self.cause

    @property
    def finding(self) -> Finding:
        assert self.rule and self.span, f"no rule or place for: {self}"
        return self.rule.on(self.span, str(self))

    def under(self, rule: Rule, span: Span) -> Finding:
        """The finding, with this rule and place where it has none of its own."""
        return (self.rule or rule).on(self.span or span, str(self))


def refusal(rule: Rule, span: Span, cause: str, cure: str = "") -> Refusal:
    return Refusal(cause, cure, span, rule)


@contextmanager
def refusing(rule: Rule | None, span: Span | None = None, lead: str = "") -> Iterator[None]:
    """A refusal from within that has no rule yet gets this one, with `lead` before its cause,
    and this place unless it has one."""
    try:
        yield
    except Refusal as refused:
        if refused.rule is None:
            refused.rule, refused.cause = rule, lead + refused.cause
            refused.span = refused.span or span
        raise
