"""Render the templates that spell all generated code."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s2s.cache import cache_folder

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_bytecode_cache(),
    )
    environment.filters["indent"] = _indent
    return environment


def _indent(text: str, width: int, first: bool = False) -> str:
    """Jinja's own also breaks lines at bytes that users' comments hold, such as 0x85 of `Å`."""
    lines = enumerate(text.split("\n"))
    return "\n".join(" " * width + line if line and (at or first) else line for at, line in lines)


def _bytecode_cache() -> BytecodeCache | None:
    import jinja2
    from jinja2.bccache import Bucket

    class Forgiving(jinja2.FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Bucket) -> None:
            with suppress(OSError):  # a full or read-only home only costs time
                super().dump_bytecode(bucket)

    try:
        return Forgiving(str(cache_folder()), f"%s-{jinja2.__version__}.template")
    except OSError:
        return None


class Template:
    """The macros of one file in templates/, as methods.

    Values are only ever data, so users' text stays text. Nothing is loaded until the first call.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, macro: str) -> Callable[..., str]:
        return lambda *values, **named: str(macro_of(self._name, macro)(*values, **named))


def macro_of(template: str, name: str) -> Any:
    return getattr(_environment().get_template(f"{template}.j2").module, name)
