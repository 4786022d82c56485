"""s2s memory: each kernel's private frames and team memory."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from s2s.analysis import sizes
from s2s.analysis.devices import PROFILES, private_limit
from s2s.analysis.frames import ByteCount, CallPath, Frame, Local, Owner
from s2s.analysis.lane_stack import LaneNeed, LaneStack
from s2s.analysis.model import Construct, Function, Span, Type
from s2s.cli.arguments import add_source_arguments, options_from
from s2s.cli.formats.json import remark_object
from s2s.cli.terminal import Paint, counted, painter, printable
from s2s.driver.inputs import Inputs, discover
from s2s.driver.pipeline import remark_of, unread_cxx
from s2s.driver.rules import BROKEN
from s2s.parsers.source import readable
from s2s.remarks import Remark
from s2s.rewrites.spill_private.survey import KernelMemory, survey

Node = tuple[str, Sequence["Node"]]


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    group = parser.add_argument_group("how to report")
    group.add_argument("--format", choices=("text", "json"), default="text")
    group.add_argument("--color", choices=("auto", "always", "never"), default="auto")


def run(args: argparse.Namespace) -> int:
    inputs = discover(args.paths, options_from(args))
    found = survey(inputs.candidates(("target",)), inputs.project)
    errors = [BROKEN.at(each.path, each.offset, each.cause) for each in found.unreadable]
    findings = [*inputs.findings, *errors, *found.skipped, *unread_cxx(inputs, ("target",))]
    remarks = sorted(remark_of(each, None, inputs) for each in findings)
    if args.format == "json":
        print(json.dumps(_document(found.kernels, remarks, inputs), indent=2))
    else:
        paint = painter(args.color, sys.stdout)
        for memory in found.kernels:
            print(*_drawn(_tree(memory, inputs, paint)), "", sep="\n")
        print(_summary(found.kernels, inputs))
        for each in remarks:
            text = f"{each.path}:{each.line}: {each.kind}: {each.message} [{each.code}]"
            print(printable(text), file=sys.stderr)
    return 2 if any(each.kind == "error" for each in remarks) else 0


def table(inputs: Inputs) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each kernel of the sources as they are."""
    headings = ["kernel", "bytes per thread", "limit", "deepest path", "team bytes", "not counted"]
    return headings, [
        [
            _place(each.kernel.construct.pragma, inputs),
            _per_thread(each),
            str(each.limit),
            _route(each.usage.paths[0]),
            _known(each.team.size),
            ", ".join(sorted({doubt.kind for doubt in each.doubts})),
        ]
        for each in survey(inputs.candidates(("target",)), inputs.project).kernels
    ]


def _place(span: Span, inputs: Inputs) -> str:
    return f"{inputs.shown(span.path)}:{span.line}"


def _name(owner: Owner) -> str:
    return owner.name if isinstance(owner, Function) else "kernel"


def _start(owner: Owner) -> Span:
    return owner.header if isinstance(owner, Function) else owner.construct.pragma


def _known(value: int | None) -> str:
    return "?" if value is None else str(value)


def _per_thread(memory: KernelMemory) -> str:
    totals = [readable(str(path.size)) for path in memory.usage.paths]
    return totals[0] if len(totals) == 1 else f"max({', '.join(totals)})"


def _route(path: CallPath) -> str:
    return " -> ".join(
        _name(owner) + (f" (x{copies} lanes)" if copies > 1 else "")
        for owner, copies in zip(path.owners, path.copies, strict=True)
    )


def _lanes(memory: KernelMemory, inputs: Inputs) -> list[tuple[Construct, LaneNeed]]:
    return list(inputs.project.analysis(LaneStack).overflows(memory.kernel))


def _status(memory: KernelMemory, inputs: Inputs) -> str:
    if memory.is_over or _lanes(memory, inputs):
        return "over"
    is_open = memory.doubts or any(path.size.terms for path in memory.usage.paths)
    return "unknown" if is_open else "fits"


def _spelling(type_: Type) -> str:
    """C's pointers, arrays and functions have none of their own, but through a typedef."""
    if type_.spelling or not type_.target:
        return type_.spelling or "?"
    inner = _spelling(type_.target)
    if type_.kind == "pointer":
        return f"{inner}*" if inner.endswith("*") else f"{inner} *"
    return inner + ("()" if type_.kind == "function" else "[]")


def _type(local: Local) -> str:
    variable = local.variable
    element = readable(_spelling(variable.type.element))
    if sizes.is_descriptor(variable):
        return f"{element}, descriptor"
    extents = [sizes.extent_of(each) for each in variable.type.shape]
    shown = ["*" if each is None else str(each) for each in extents]
    if local.function.language != "fortran" or not shown:
        return element + "".join(f"[{each}]" for each in shown)
    return f"{element} ({', '.join(shown)})"


def _summary(kernels: Sequence[KernelMemory], inputs: Inputs) -> str:
    options, over = inputs.options, sum(each.is_over for each in kernels)
    origin = options.device_profile if options.private_limit is None else "--private-limit"
    limit = f"{private_limit(options)} bytes per thread ({origin})"
    in_lanes = sum(bool(_lanes(each, inputs)) for each in kernels)
    lanes = f", {in_lanes} over a lane's stack" if in_lanes else ""
    return f"{counted(len(kernels), 'kernel')}, {over} over the limit of {limit}{lanes}"


def _tree(memory: KernelMemory, inputs: Inputs, paint: Paint) -> Node:
    kernel = memory.kernel
    verdict = {
        "over": paint("red", "over the limit" if memory.is_over else "over a lane's stack"),
        "fits": paint("green", "fits"),
        "unknown": paint(
            "yellow", "may need more" if memory.doubts else "depends on run-time sizes"
        ),
    }[_status(memory, inputs)]
    private: list[Node] = [(f"deepest path: {_route(each)}", ()) for each in memory.usage.paths]
    private += (_frame_node(each, inputs) for each in memory.usage.frames)
    for loop, need in _lanes(memory, inputs):
        amount = f"{need.size} of {inputs.project.analysis(LaneStack).limit} bytes"
        text = f"{_place(loop.pragma, inputs)}: {amount} in {' -> '.join(need.path)}"
        private.append((f"{paint('red', 'lane')}: {printable(text)}; link with {need.flag}", ()))
    for doubt in memory.doubts:
        text = printable(f"{_place(doubt.span, inputs)}: {readable(doubt.message)}")
        private.append((f"{paint('yellow', doubt.kind)}: {text}", ()))
    team = f"team: {_known(memory.team.size)} of {inputs.options.team_limit} bytes"
    if (memory.team.size or 0) > inputs.options.team_limit:
        team += f": {paint('red', 'over the limit')}"
    places: list[Node] = [
        (
            f"{_known(place.size)}  " + ", ".join(f"{v.name} in {f.name}" for f, v in place.arrays),
            (),
        )
        for place in memory.team.places
    ]
    title = paint("bold", printable(_place(kernel.construct.pragma, inputs)))
    heading = f"private: {printable(_per_thread(memory))} of {memory.limit} bytes per thread"
    children: list[Node] = [(f"{heading}: {verdict}", private), (team, places)]
    return f"{title}: {kernel.construct.name} in {kernel.function.name}", children


def _frame_node(frame: Frame, inputs: Inputs) -> Node:
    place = _place(_start(frame.owner), inputs)
    title = f"{_name(frame.owner)} ({place}): {readable(str(frame.size))} bytes"
    rows = [("offset", "size", "align", "variable")] if frame.offsets else []
    for local, offset in frame.offsets.items():
        copy = ", private copy" if isinstance(local.statement, Construct) else ""
        what = f"{local.variable.name}: {_type(local)}{copy}"
        start = "-" if offset is None else str(offset)
        rows.append((start, readable(str(local.size)), _known(local.alignment), what))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([*map(str.rjust, row[:3], widths), row[3]]) for row in rows)
    return "\n".join(map(printable, [title, *(f"  {line}" for line in lines)])), ()


def _drawn(node: Node) -> Iterator[str]:
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    middle, last, line = ("├─ ", "└─ ", "│  ") if unicode else ("|- ", "`- ", "|  ")
    text, children = node
    yield from text.split("\n")
    for number, child in enumerate(children, 1):
        first, later = (last, "   ") if number == len(children) else (middle, line)
        yield from ((later if n else first) + each for n, each in enumerate(_drawn(child)))


def _document(
    kernels: Sequence[KernelMemory], remarks: Sequence[Remark], inputs: Inputs
) -> dict[str, Any]:
    profile = PROFILES[inputs.options.device_profile]
    return {
        "profile": {
            "name": profile.name,
            "scratch": profile.scratch,
            "simd_width": profile.width,
            "lane_stack": profile.lane_stack,
            "source": profile.source,
        },
        "kernels": [_kernel_entry(each, inputs) for each in kernels],
        "remarks": [remark_object(each) for each in remarks],
    }


def _position(span: Span, inputs: Inputs) -> dict[str, Any]:
    return {"path": inputs.shown(span.path), "line": span.line}


def _amount(size: ByteCount) -> dict[str, Any]:
    """With a formula, `size` is its constant part."""
    return {"size": size.offset, "formula": readable(str(size)) if size.terms else None}


def _kernel_entry(memory: KernelMemory, inputs: Inputs) -> dict[str, Any]:
    is_open = any(path.size.terms for path in memory.usage.paths)
    return {
        **_position(memory.kernel.construct.pragma, inputs),
        "function": memory.kernel.function.name,
        "directive": memory.kernel.construct.name,
        "bytes_per_thread": memory.usage.least,
        "formula": _per_thread(memory) if is_open else None,
        "limit": memory.limit,
        "status": _status(memory, inputs),
        "deepest_path": [_name(each) for each in memory.usage.paths[0].owners],
        "frames": [_frame_entry(each, inputs) for each in memory.usage.frames],
        "flags": [
            {"kind": each.kind, **_position(each.span, inputs), "message": readable(each.message)}
            for each in memory.doubts
        ],
        "lanes": [
            {**_position(loop.pragma, inputs), "size": e.size, "calls": e.path, "option": e.flag}
            for loop, e in _lanes(memory, inputs)
        ],
        "team": {
            "size": memory.team.size,
            "limit": inputs.options.team_limit,
            "places": [
                {
                    "size": place.size,
                    "arrays": [{"function": f.name, "name": v.name} for f, v in place.arrays],
                }
                for place in memory.team.places
            ],
        },
    }


def _frame_entry(frame: Frame, inputs: Inputs) -> dict[str, Any]:
    return {
        "function": _name(frame.owner),
        **_position(_start(frame.owner), inputs),
        **_amount(frame.size),
        "alignment": frame.alignment,
        "variables": [
            {
                "name": local.variable.name,
                "type": _type(local),
                **_amount(local.size),
                "alignment": local.alignment,
                "offset": offset,
            }
            for local, offset in frame.offsets.items()
        ],
    }
