"""Calls of every kind: functions, methods, operators, constructors, `new` and `delete`."""

from __future__ import annotations

from dataclasses import replace

from s2s.analysis.cxx.classes import REFERENCES
from s2s.analysis.cxx.expressions import Expressions, NotUnderstood
from s2s.analysis.cxx.lowering import (
    address,
    followed,
    in_turn,
    library_call,
    made_up,
    name_of,
    temporary,
)
from s2s.analysis.cxx.sites import Site
from s2s.analysis.cxx.standard import Standard
from s2s.analysis.cxx.types import varied
from s2s.analysis.expressions import number, settled_value
from s2s.analysis.model import Assign, Call, Constant, Expr, Operation, SizeOf, Unknown, Variable
from s2s.analysis.model.routines import Routine
from s2s.analysis.places import NUMBERS, pointer_paths
from s2s.parsers.cxx.tree import (
    FUNCTIONS,
    ClangType,
    Cursor,
    Node,
    identity,
    is_invalid,
    kind_of,
    type_kind,
)


class Calls:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions, self._names = expressions, expressions.names
        self._types, self._stream = expressions.types, expressions.names.stream
        self._standard = Standard(expressions)

    def convert(self, node: Node) -> Expr:
        if node.kind != "CALL_EXPR":
            return self._new(node) if node.kind == "CXX_NEW_EXPR" else self._delete(node)
        found = self._call(node, None)
        is_temporary = found.type.record and isinstance(found, Call | Operation)
        if is_temporary and not self._types.classes.of(node.type).ends_quietly:
            raise NotUnderstood
        return found

    def initial(self, node: Node, variable: Variable) -> Expr | None:
        """None where it starts without a value, as in C."""
        if "reference" in variable.attributes:
            return self._referred(node, variable)
        return self.value_for(node, name_of(variable))

    def value_for(self, node: Node, target: Expr) -> Expr | None:
        """The first value of an object. Code that is not followed may keep its address."""
        try:
            found = self._first_value(node, target)
        except NotUnderstood:
            found = self._expressions.unknown(node.bare)
        if isinstance(found, Unknown) and target.type.element.record:
            return replace(found, parts=(*found.parts, target))
        return found

    def _first_value(self, node: Node, target: Expr) -> Expr | None:
        inner = node.bare
        while inner.kind == "CXX_FUNCTIONAL_CAST_EXPR" and target.type.record:
            inner = inner.operands[-1].bare
        if inner.kind == "LAMBDA_EXPR" and inner.start in self._names.frame.lambdas:
            return temporary(target.type, **self._expressions.wording(inner))
        if inner.kind != "CALL_EXPR":
            return self._expressions.convert(node)
        is_bare = inner.stop == inner.start + 1 and not inner.children
        if is_bare and self._types.classes.of(inner.type).starts_quietly and inner.type.is_pod():
            return None
        found, nature = self._call(inner, target), self._types.classes.of(inner.type)
        members = (target.type.record and target.type.record.members) or ()
        may_point_inward = not nature.copies_plainly and any(each.type.shape for each in members)
        if isinstance(found, Call) and (may_point_inward or nature.is_pinned):
            raise NotUnderstood  # the callee makes it in this very place
        return found

    def _referred(self, node: Node, variable: Variable) -> Expr:
        value = self._expressions.convert(node)
        is_same = value.type.kind == "record" or node.bare.kind != "CALL_EXPR" or value.root
        # `std::max(a, b)` is read as a value, and a temporary may have a destructor.
        if not is_same and not (isinstance(value, Call) and "system" not in _marks(value)):
            return replace(self._expressions.unknown(node), type=variable.type)
        assert variable.type.target
        return self._expressions.referring(node, value, variable.type.target)

    def _call(self, node: Node, target: Expr | None) -> Expr:
        given = {identity(each) for each in node.cursor.get_arguments()}
        arguments = [each for each in node.operands if identity(each.cursor) in given]
        heads = [each.bare for each in node.operands if identity(each.cursor) not in given]
        head = heads[0] if heads else node
        is_named = head.kind in ("DECL_REF_EXPR", "MEMBER_REF_EXPR") or head is node
        callee = head.referenced if is_named else None
        if callee is None or kind_of(callee) not in FUNCTIONS:
            return self._indirect(node, head, arguments)
        if is_invalid(callee) or (
            callee.is_virtual_method() and self._expressions.is_users(callee)
        ):
            raise NotUnderstood
        holder, wording = None, self._expressions.wording(node)
        if kind_of(callee) == "CONSTRUCTOR":
            holder = target or temporary(self._types.of(node.type), **wording)
        elif head.kind == "MEMBER_REF_EXPR":
            if callee.is_static_method() and head.operands:
                raise NotUnderstood
            holder = None if callee.is_static_method() else self._expressions.holder(head)
        elif kind_of(callee) != "FUNCTION_DECL" and not callee.is_static_method():
            first = arguments.pop(0)
            named = first.bare.referenced if first.bare.kind == "DECL_REF_EXPR" else None
            if named and (closure := self._names.frame.closures.get(identity(named))):
                return self._lambda(Site(node, wording, callee, None, arguments), *closure)
            holder = self._expressions.convert(first)
        site = Site(node, wording, callee, holder, arguments, target is not None)
        family = self._types.classes.family(callee.semantic_parent.type)
        is_bytewise = not family or (_copies(site) and family in ("sealed", "array"))
        if callee.is_default_method() and is_bytewise:
            return self._implicit(site)
        return (self._users if self._expressions.is_users(callee) else self._standard.call)(site)

    def _users(self, site: Site) -> Expr:
        name, node = self._names.function(site.callee), site.node
        if "overloaded" in name.attributes:
            self._expressions.doubt_rivals(site.callee, node)
        arguments = [address(site.holder)] if site.holder else []
        arguments += self._arguments(site)
        call = self._made(node, name, arguments, site.callee.type)
        if not site.constructs:
            return call
        assert site.holder
        made = temporary(site.holder.type) if site.has_target else site.holder
        return in_turn(call, made, **site.wording)

    def _lambda(self, site: Site, name: Expr, captured: list[Cursor]) -> Expr:
        arguments = self._arguments(site)
        for each in captured:
            value = self._expressions.use(self._names.variable(each))
            arguments.append(
                value if identity(each) in self._names.frame.unchanged else address(value)
            )
        return self._made(site.node, name, arguments, site.callee.type)

    def _indirect(self, node: Node, head: Node, arguments: list[Node]) -> Expr:
        signature = head.type.get_canonical()
        signature = signature.get_pointee() if type_kind(signature) == "POINTER" else signature
        if head is node or type_kind(signature) != "FUNCTIONPROTO":
            raise NotUnderstood
        callee = self._expressions.convert(head)
        return self._made(node, callee, self._expressions.passed(arguments, signature), signature)

    def _made(self, node: Node, callee: Expr, arguments: list[Expr], signature: ClangType) -> Expr:
        wording, result = self._expressions.wording(node), signature.get_canonical().get_result()
        if node.referenced and kind_of(node.referenced) == "CONVERSION_FUNCTION":
            wording = made_up(wording["text"])  # elsewhere that text is the object, unconverted
        opening = self._stream.partner.get(node.stop - 1) if node.start >= 0 else None
        is_plain = opening is not None and "by signature" not in getattr(callee, "attributes", ())
        listed = self._names.text.inside(opening) if is_plain and opening else None
        if is_plain and opening and not callee.span:
            callee = replace(callee, **self._names.text.wording(node.start, opening))
        type_ = callee.type.target if callee.type.kind == "function" else None
        type_ = type_ or self._types.of(result)
        if type_kind(result) not in REFERENCES:
            return Call(callee, tuple(arguments), (), listed, type=type_, **wording)
        if node is self._names.frame.statement:  # nothing follows the reference
            return Call(callee, tuple(arguments), type=type_, **wording)
        call = Call(callee, tuple(arguments), type=type_, **made_up(f"&{wording['text']}"))
        return followed(call, **wording)

    def _arguments(self, site: Site) -> list[Expr]:
        written = [each for each in site.arguments if each.start >= 0]
        found = self._expressions.passed(written, site.callee.type)
        for parameter in list(site.callee.get_arguments())[len(written) :]:
            found.append(self._default(parameter))
        return found

    def _default(self, parameter: Cursor) -> Expr:
        """libclang does not show it at the call. Only a constant is followed."""
        given = self._names.tree.node(parameter).operands[-1:]
        if not given or type_kind(parameter.type.get_canonical()) in REFERENCES:
            raise NotUnderstood
        value = self._expressions.convert(given[0])
        is_fixed = all(
            isinstance(each, Constant | Operation | SizeOf)
            or (each.named and "const" in each.type.qualifiers and each.named.storage == "global")
            or (each.named and each.named.storage == "constant")
            for each in value.walk()
        )
        if not is_fixed or self._stream.at(given[0].start - 1) != "=":
            raise NotUnderstood
        if (known := settled_value(value)) is not None and value.type.kind == "integer":
            return replace(number(known), type=value.type, expanded=True)
        is_foreign = value.configurable or bool(value.variables)  # its names may be out of sight
        return replace(value, span=None, expanded=True, configurable=is_foreign)

    def _implicit(self, site: Site) -> Expr:
        """A constructor or an assignment that the compiler writes."""
        wording, nature = site.wording, self._types.classes.of(site.node.type)
        assert site.holder
        if site.constructs and not site.arguments and nature.starts_quietly:
            return temporary(site.holder.type, **wording)
        if not _copies(site) or not nature.copies_plainly:
            raise NotUnderstood
        if site.constructs and not (site.has_target or nature.ends_quietly):
            raise NotUnderstood
        value = self._expressions.convert(site.arguments[0])
        if site.constructs:
            return value
        return Assign(site.holder, value, type=site.holder.type, **wording)

    def _new(self, node: Node) -> Expr:
        words, held = self._stream.texts[node.start : node.stop], node.type.get_pointee()
        if words[:1] != ["new"] or words[1:2] == ["("] or self._standard.has_own_allocator:
            raise NotUnderstood
        type_, parts = self._expressions.type_of(node), [e for e in node.operands if e.start >= 0]
        if self._names.frame.is_template or self._types.varies(node.start, node.stop):
            type_ = varied(type_)
        is_made = parts and parts[-1].bare.kind == "CALL_EXPR"
        making = parts.pop() if is_made and self._types.of(parts[-1].type).element.record else None
        values = [self._expressions.convert(each) for each in parts]
        has_pointers = any(next(pointer_paths(each.type), False) is not False for each in values)
        if has_pointers or not (making or self._types.classes.of(held).starts_quietly):
            raise NotUnderstood
        is_bare = words[-1] == "]" and self._stream.at(node.stop) not in ("(", "{")
        is_blank = is_bare and self._types.of(held).element.kind in NUMBERS
        routine = Routine("-", self._standard.allocating, "new", is_blank=is_blank)
        memory = library_call("new", routine, values, type_, **self._expressions.wording(node))
        value = making and self.value_for(making, followed(memory))
        if not value or (
            isinstance(value, Operation) and value.operator == "{}" and not value.operands
        ):
            return memory
        first = Assign(followed(memory), value, type=value.type, **made_up(memory.text))
        return in_turn(first, memory, **self._expressions.wording(node))

    def _delete(self, node: Node) -> Expr:
        (operand,) = node.operands
        held = operand.type.get_canonical().get_pointee()
        if not self._types.classes.of(held).is_bytes or self._standard.has_own_allocator:
            raise NotUnderstood
        pointer, wording = self._expressions.convert(operand), self._expressions.wording(node)
        return library_call("delete", Routine("f", ("allocate",)), [pointer], **wording)


def _marks(call: Call) -> frozenset[str]:
    return getattr(call.callee, "attributes", frozenset())


def _copies(site: Site) -> bool:
    return len(site.arguments) == 1 and (site.constructs or site.callee.spelling == "operator=")
