"""Everything that a user can choose about a run.

A field of `Options` is all that an option needs: its `Flag` makes the command line's flag, the
key of the settings file and the checks of both.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

from s2s.errors import UsageError, unknown

Form = Literal["free", "fixed"]
Compiler = Literal["gcc", "llvm"]
Device = Literal["default", "cpu"]
Unanalysed = Literal["workshare", "single"]

GROUPS = _WHAT, _READING, _OUTPUT = "what to rewrite", "how to read the sources", "what to generate"

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]+", text):
        raise ValueError("a whole number, 0 or more")
    return int(text)


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]+) ?([kmg]?)(?:i?b)?", text.lower())
    if not match:
        raise ValueError("a size in bytes, such as 512 or 48K")
    return int(match[1]) * _UNITS[match[2]]


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def _macro(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_$][\w$]*(\([\w ,.]*\))?(=.*)?", text):
        raise ValueError("NAME or NAME=VALUE")
    return text


class Flag(NamedTuple):
    group: str
    spellings: str
    metavar: str  # empty for a switch; `a|b` allows only these words
    help: str  # may name the field's {default}, all {passes}, and those that are {off}
    convert: Callable[[str], object] = str  # raises ValueError with what was expected
    repeats: bool = False

    @property
    def choices(self) -> list[str]:
        return self.metavar.split("|") if "|" in self.metavar else []

    @property
    def is_path(self) -> bool:
        return self.convert is _path

    def parsed(self, text: str) -> object:
        if self.choices and text not in self.choices:
            raise ValueError(" or ".join(self.choices))
        return self.convert(text)


def _one_of(words: object) -> str:
    return "|".join(get_args(words))


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command line's flags, under the same names. docs/cli.md describes each."""

    # fmt: off
    passes: Annotated[tuple[str, ...] | None, Flag(
        _WHAT, "--passes", "A,B", "the passes to run, or all: {passes} (default: all but {off})",
        repeats=True)] = None
    exclude: Annotated[tuple[str, ...], Flag(
        _WHAT, "--exclude", "GLOB", "read and copy, but never rewrite, what matches",
        repeats=True)] = ()
    since: Annotated[str | None, Flag(
        _WHAT, "--since", "REV", "only the files that differ from this git revision")] = None
    context: Annotated[tuple[Path, ...], Flag(
        _WHAT, "--context", "PATH", "a further file or folder of the program, only read",
        _path, repeats=True)] = ()
    jobs: Annotated[int | None, Flag(
        _WHAT, "-j --jobs", "N", "processes to use (default: one a core)", _whole_number)] = None
    line_markers: Annotated[bool, Flag(
        _OUTPUT, "--line-markers", "",
        "make compilers and debuggers point at the original files (rewrite only)")] = False

    include_dirs: Annotated[tuple[Path, ...], Flag(
        _READING, "-I --include-dir", "DIR", "a folder with includes or module sources",
        _path, repeats=True)] = ()
    defines: Annotated[dict[str, str], Flag(
        _READING, "-D --define", "NAME[=VALUE]", "a macro that the build defines",
        _macro, repeats=True)] = field(default_factory=dict)
    undefines: Annotated[tuple[str, ...], Flag(
        _READING, "-U --undefine", "NAME", "a macro that the build does not define",
        _macro, repeats=True)] = ()
    build_dir: Annotated[Path | None, Flag(
        _READING, "-p --build-dir", "DIR", "take each file's flags from DIR/compile_commands.json",
        _path)] = None
    form: Annotated[Form | None, Flag(
        _READING, "--form", _one_of(Form), "Fortran source form (default: detected)")] = None
    line_length: Annotated[int | None, Flag(
        _READING, "--line-length", "N",
        "Fortran line limit (default: 132 in free form, detected in fixed form)",
        _whole_number)] = None
    compiler: Annotated[Compiler | None, Flag(
        _OUTPUT, "--compiler", _one_of(Compiler),
        "use the form that is fastest there (default: portable)")] = None

    min_parallel: Annotated[int, Flag(
        _OUTPUT, "--min-parallel", "N",
        "fewer elements do not wake a team; 0 always does (default: {default})",
        _whole_number)] = 4096
    unanalysed: Annotated[Unanalysed, Flag(
        _OUTPUT, "--unanalysed", _one_of(Unanalysed),
        "where a statement goes that cannot be analysed (default: {default})")] = "workshare"
    offload: Annotated[bool, Flag(
        _OUTPUT, "--offload", "", "lower array statements to loops on the device")] = False

    min_compute: Annotated[int | None, Flag(
        _OUTPUT, "--min-compute", "N",
        "offload-guard and --offload: fewer operations stay on the host", _whole_number)] = None
    calibration: Annotated[Path | None, Flag(
        _OUTPUT, "--calibration", "FILE",
        "offload-guard and --offload: a profile written by s2s calibrate", _path)] = None

    device_profile: Annotated[str, Flag(
        _OUTPUT, "--device-profile", "NAME",
        "the device whose memory limits apply (default: {default})")] = "gcc-nvidia"
    private_limit: Annotated[int | None, Flag(
        _OUTPUT, "--private-limit", "BYTES",
        "private memory for each device thread (default: the profile's)", _size)] = None
    team_limit: Annotated[int, Flag(
        _OUTPUT, "--team-limit", "BYTES", "shared memory for each team (default: {default})",
        _size)] = 48 * 1024

    device: Annotated[Device, Flag(
        _OUTPUT, "--device", _one_of(Device),
        "cpu runs kernels on a CPU device with its own memory (verify only)")] = "default"

    more_device_memory: Annotated[bool, Flag(
        _OUTPUT, "--more-device-memory", "",
        "keep-resident: keep data on the device even where that raises the peak")] = False
    tune: Annotated[bool, Flag(
        _OUTPUT, "--tune", "", "allow long forms of array code where they are faster")] = False

    share_paths: Annotated[tuple[Path, ...], Flag(
        _WHAT, "--share-path", "PATH", "run share-arrays in this file or folder",
        _path, repeats=True)] = ()
    share_procedures: Annotated[tuple[str, ...], Flag(
        _WHAT, "--share-procedure", "NAME", "run share-arrays in this procedure or module",
        repeats=True)] = ()
    inexact: Annotated[bool, Flag(
        _OUTPUT, "--inexact", "",
        "share-arrays: also share real sums and the like, whose last digits may change")] = False
    # fmt: on

    def check_types(self) -> None:
        """The slips that a caller of the API can make, and that would else go unnoticed."""
        for name, flag in FLAGS.items():
            value = getattr(self, name)
            if flag.repeats and isinstance(value, str | os.PathLike):
                kind = "a dict" if name == "defines" else f"a tuple, such as ({value!r},)"
                raise UsageError(f"{name} must be {kind}")
            if flag.choices and value not in (None, *flag.choices):
                raise unknown(name, str(value), flag.choices)
            if isinstance(value, int) and value < 0:
                raise UsageError(f"{name} must be 0 or more, not {value}")
        if not all(isinstance(body, str) for body in self.defines.values()):
            raise UsageError("each value in defines must be a string")


FLAGS: dict[str, Flag] = {name: get_args(hint)[1] for name, hint in Options.__annotations__.items()}
