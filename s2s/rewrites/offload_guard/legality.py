"""What keeps a region on the device, however little work it has."""

from __future__ import annotations

import re
from collections.abc import Sequence

from s2s.analysis.callgraph import CallGraph, Kernel
from s2s.analysis.effects import EffectAnalysis, Event
from s2s.analysis.expressions import is_reusable
from s2s.analysis.generated import shim_names, uses_generated
from s2s.analysis.model import Clause, Construct, Function, Loop, Name, Opaque, Unknown, Variable
from s2s.analysis.openmp.clauses import REFERRED, leaves_taking
from s2s.analysis.openmp.requirements import may_have_default_mapper
from s2s.analysis.places import common_blocks, places
from s2s.analysis.program import Program
from s2s.parsers.conditionals import conditionals
from s2s.rewrites.offload_guard import rules
from s2s.rewrites.offload_guard.region import TargetRegion

_DEVICE_CLAUSES = ("is_device_ptr", "has_device_addr", "uses_allocators")
_TASK_CLAUSES = ("nowait", "depend", "in_reduction")
_PLAIN_MODIFIERS = ("to", "from", "tofrom", "alloc", "always", "close")
_TELLS_WHERE: dict[Event, str] = {
    "unknown": "",
    "query": ", so it can tell where it runs",
    "setting": ", which would change the host's settings",
    "timer": ", and the device has its own clock",
    "io": ", and the device has its own library and output",
    "device": "",
}
_DEVICE_MACRO = re.compile(
    r"__(?:nvptx|amdgcn|amdgpu|cuda_arch|gcn|spir|hip_device)", re.IGNORECASE
)
_HAS_SHIM = re.compile(r"s2s_offload\.h|\buse +s2s_(?:offload|device_guard)\b", re.IGNORECASE)
_NO_HOST = re.compile(r"device_type\s*\(\s*nohost", re.IGNORECASE)


def check(region: TargetRegion) -> None:
    """Raises Refusal."""
    _require_no_generated_device_storage(region)
    _require_plain_text(region)
    _require_free_shim_names(region)
    _require_no_deferral(region)
    _require_host_data(region)
    _require_plain_clauses(region)
    _require_same_behaviour_on_the_host(region)
    _require_one_version(region)
    _require_no_mapper(region)
    _require_no_device_variables(region)
    _require_no_optional_descriptor(region)


def callees(region: TargetRegion) -> tuple[Function, ...]:
    return region.project.analysis(CallGraph).reached(Kernel(region.function, region.construct))


def _require_no_optional_descriptor(region: TargetRegion) -> None:
    """gfortran 12 reads the descriptor of an absent one on passing it to the shim."""
    for variable in filter(None, (node.named for node in region.construct.all_nodes())):
        if "optional" in variable.attributes and variable.attributes & {"pointer", "allocatable"}:
            message = (
                f"gfortran 12 would crash on testing `{variable.name}` where it is absent; "
                "declare it without `pointer` or `allocatable`"
            )
            raise region.refusal(rules.UNKNOWN_RANGE, message)


def _require_plain_text(region: TargetRegion) -> None:
    construct = region.construct
    settled = region.loop if region.loop and _has_optional_directive(region) else construct
    is_torn = region.is_fortran and construct.uncertain  # by `#if`, which the loop below reports
    is_directive = re.match(r"#|[!cC*]\$|_Pragma", construct.pragma.text)
    if (construct.from_macro and not is_torn) or not is_directive:
        raise region.refusal(rules.TEXT, "a macro makes the directive or its loop; write it out")
    for each in settled.walk():
        where = region.where(each.span)
        if isinstance(each, Opaque):
            raise region.refusal(rules.TEXT, f"{where} holds {each.reason}")
        if each.uncertain or each.arms != settled.arms:
            message = f"{where} depends on macros; settle them with -D, -U or -p"
            raise region.refusal(rules.TEXT, message)
    ends = (
        each.span.end for each in region.function.ancestors(construct) if isinstance(each, Loop)
    )
    if region.is_fortran and construct.span.end in ends:
        message = "its loop shares a label with a loop around it; give each its own `end do`"
        raise region.refusal(rules.TEXT, message)


def _has_optional_directive(region: TargetRegion) -> bool:
    """Whether its Fortran directive stands alone under a test such as `#ifdef _OPENMP`."""
    construct, tree = region.construct, conditionals(region.construct.span.source)
    is_cut = region.is_fortran and construct.straddles and len(region.chain) == 1
    return is_cut and not construct.uncertain and tree.is_optional(construct.pragma)


def _require_free_shim_names(region: TargetRegion) -> None:
    """A Fortran guard sees them in its procedure, and a C file throughout."""
    span = region.function.span
    text = span.text if region.is_fortran else span.source.text
    taken = shim_names("s2s_offload", "s2s_device_guard") & {*re.findall(r"\w+", text.lower())}
    if taken and not _HAS_SHIM.search(text):
        message = f"the guard's helper has the name `{min(taken)}` too; rename it"
        raise region.refusal(rules.NAME, message)


def _require_no_deferral(region: TargetRegion) -> None:
    for clause in region.construct.named(*_TASK_CLAUSES):
        message = f"with `{clause.name}`, other tasks may map its data after the guard has looked"
        raise region.refusal(rules.DEFERRED, message)


def _require_no_generated_device_storage(region: TargetRegion) -> None:
    for each in region.construct.walk():
        if uses_generated(each, "spill"):
            raise region.refusal(rules.DEVICE_DATA, "spill-private keeps its arrays on the device")
        is_allocate = isinstance(each, Construct) and each.name == "allocate"
        if (is_allocate or isinstance(each, Opaque)) and uses_generated(each):
            raise region.refusal(rules.DEVICE_DATA, "hoist-shared keeps its arrays in team memory")


def _require_host_data(region: TargetRegion) -> None:
    if "declare target" in region.function.attributes:
        message = f"`{region.function.name}` is also compiled for the device"
        raise region.refusal(rules.DEVICE_DATA, message)
    for clause in region.construct.clauses:
        if clause.name in _DEVICE_CLAUSES or "present" in (*clause.modifiers, *clause.words):
            raise region.refusal(rules.DEVICE_DATA, f"`{clause.text}` ties it to the device")


def _require_plain_clauses(region: TargetRegion) -> None:
    analysis = region.project.analysis(EffectAnalysis)
    for clause in region.construct.clauses:
        if clause.name == REFERRED:
            _require_same_referents(region, clause)
            continue
        modifiers = clause.modifiers if clause.name == "map" else ()
        nodes = [node for item in clause.items for node in item.walk()]
        if (
            not leaves_taking(region.construct, clause)
            or "ancestor" in clause.modifiers
            or any(each not in _PLAIN_MODIFIERS for each in modifiers)
            or (clause.name == "map" and any(isinstance(each, Unknown) for each in nodes))
        ):
            raise region.refusal(rules.CLAUSE, f"the guard cannot follow `{clause.text}`")
        if clause.name in ("map", "device") and not all(map(is_reusable, clause.items)):
            raise region.refusal(rules.TEXT, f"a macro makes `{clause.text}`; write it out")
    for variable in filter(common_blocks, region.construct.listed("lastprivate")):
        message = f"gfortran 12 loses the last value of `{variable.name}` only on the device"
        raise region.refusal(rules.PLACE_MATTERS, message)
    for clause in (clause for each in region.chain for clause in each.clauses):
        for item in (*clause.items, *clause.extras):
            effects = analysis.of_expression(item, region.function)
            if effects.writes or effects.events.keys() - {"query"}:
                message = f"`{clause.text}` may have a side effect; work its value out beforehand"
                raise region.refusal(rules.CLAUSE, message)


def _require_same_referents(region: TargetRegion, clause: Clause) -> None:
    """Compilers differ on whether a scalar behind a reference is mapped or copied."""
    for item in clause.items:
        if region.construct.named("defaultmap"):
            raise region.refusal(rules.CLAUSE, f"`defaultmap` may apply to `{item.text}`")
        is_whole = item.type.kind in ("record", "array")
        if not is_whole and not region.effects.writes.isdisjoint(places(item)):
            cause = f"it may write `{item.text}`, which is a reference that no clause maps"
            raise region.refusal(rules.CLAUSE, cause, "map it")


def _require_same_behaviour_on_the_host(region: TargetRegion) -> None:
    analysis = region.project.analysis(EffectAnalysis)
    for event, consequence in _TELLS_WHERE.items():
        if event in region.effects.events:
            culprits = (
                each
                for each in region.body.walk()
                if event in analysis.of(each, region.function).events
            )
            culprit = min(culprits, key=lambda each: len(each.span.text))
            cause = analysis.of(culprit, region.function).events[event] + consequence
            raise region.refusal(rules.PLACE_MATTERS, f"{region.where(culprit.span)} {cause}")


def _require_one_version(region: TargetRegion) -> None:
    functions = callees(region)
    for span in (region.construct.span, *(each.span for each in functions)):
        if _DEVICE_MACRO.search(span.text):
            message = f"the code at {region.where(span)} is compiled differently for the device"
            raise region.refusal(rules.PLACE_MATTERS, message)
    if name := _file_holding(_NO_HOST, region, functions):
        message = f"it calls into {name}, which has functions for the device only"
        raise region.refusal(rules.PLACE_MATTERS, message)


def _require_no_mapper(region: TargetRegion) -> None:
    for node in region.construct.all_nodes():
        if node.root and may_have_default_mapper(node.type, region.function, region.project):
            raise region.refusal(rules.CLAUSE, f"a default mapper may map `{node.text}`")


def _file_holding(
    pattern: re.Pattern[str], region: TargetRegion, functions: Sequence[Function]
) -> str:
    """The name of one of the functions' files or headers whose text matches, if any does."""
    units = dict.fromkeys(map(region.project.analysis(Program).unit_of, functions))
    paths = dict.fromkeys(path for unit in units for path in (unit.source.path, *unit.includes))
    sources = filter(None, map(region.project.read, paths))
    return next((each.path.name for each in sources if pattern.search(each.text)), "")


def _require_no_device_variables(region: TargetRegion) -> None:
    """The region's map clauses do not reach its callees, nor the static variables in it."""
    uses = [(region.construct, None), *((each.body, each) for each in callees(region))]
    for root, callee in uses:
        for statement in root.walk():
            for variable in (node.variable for node in statement.nodes() if isinstance(node, Name)):
                if not is_constant(variable) and _is_device_variable(region, variable, callee):
                    where = region.where(statement.span)
                    message = (
                        f"{where} uses `{variable.name}`, of which the device has its own copy"
                    )
                    raise region.refusal(rules.DEVICE_DATA, message)


def _is_device_variable(region: TargetRegion, variable: Variable, callee: Function | None) -> bool:
    if variable.attributes & {"declare target", "link", "groupprivate", "threadprivate"}:
        return True
    if callee and callee.host and variable in (*callee.host.variables, *callee.host.parameters):
        return True
    is_mapped = not callee and variable not in region.changes.locals
    return variable.storage in ("static", "global") and not is_mapped


def is_constant(variable: Variable) -> bool:
    """Whether the host and the device are sure to agree about it."""
    element = variable.type.element
    is_table = "const" in element.qualifiers and element.kind not in ("pointer", "record")
    return variable.storage == "constant" or (is_table and variable.storage in ("static", "global"))
