"""Follow a name through declarations, USE and host association, in one setting of the macros."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from s2s.analysis.fortran import library
from s2s.analysis.fortran.constructs import construct_names, construct_symbol
from s2s.analysis.fortran.declaring import Declarer
from s2s.analysis.fortran.exports import DOUBT, Exports
from s2s.analysis.fortran.preprocessor import Impossible
from s2s.analysis.fortran.symbols import FIND_MODULE, RUN_FYPP, Scope, Symbol, Unresolved
from s2s.analysis.fortran.table import Table
from s2s.analysis.project import Project
from s2s.parsers.conditions import Setting
from s2s.parsers.fortran.declarations import TypeSpec, UseStatement
from s2s.parsers.fortran.declarations_reader import key_word
from s2s.parsers.fortran.outline import squeezed
from s2s.parsers.fortran.units import MODULES, PROCEDURES, SUBPROGRAMS, ScopingUnit

MAX_SUBMODULE_DEPTH = 100


class Modules(Protocol):
    """The units of the whole program."""

    project: Project
    exports: Exports[Table]
    exported: dict[tuple[Table, str], Symbol | None]  # whatever the macros are

    def table(self, unit: ScopingUnit) -> Table: ...

    def module(self, name: str, near: Path) -> Scope: ...

    def modules(
        self, name: str, near: Path, intrinsic: bool = False
    ) -> list[list[ScopingUnit]]: ...


class Resolver:
    def __init__(self, program: Modules, setting: Setting) -> None:
        self.program, self.setting = program, setting
        self._exports: dict[tuple[Table, str], Symbol | None] = {}
        self._doubts: dict[tuple[Table, str], Unresolved | None] = {}

    def table(self, unit: ScopingUnit) -> Table:
        return self.program.table(unit)

    def lookup(self, table: Table, name: str) -> Symbol | None:
        if symbol := self.find(table, name):
            return symbol
        if reason := self.doubt(table, name):
            raise Unresolved(f"no declaration of `{name}` is seen, and {reason.cause}", reason.cure)
        return Declarer(self, self._implicit_home(table, name), name).implicit()

    def find(self, table: Table, name: str) -> Symbol | None:
        found: list[Symbol] = []
        unseen: Unresolved | None = None
        current: Table | None = table
        while current:
            symbol = self._visible(current, name)
            if symbol and not found and unseen:
                raise Unresolved(f"{unseen.cause} and may declare `{name}`", unseen.cure)
            if symbol and symbol.category != "generic":
                return _joined(found) if found else symbol
            found += [symbol] if symbol else []
            unseen = unseen or self._missing_include(current)
            current = self.host(current, name)
        return _joined(found) if found else None

    def member(self, table: Table, name: str) -> Symbol | None:
        return construct_symbol(table, name, self.setting) or Declarer(self, table, name).symbol()

    def names(self, table: Table) -> list[str]:
        """Those that the unit may declare, in some setting or other."""
        if reason := table.unread(self.setting):
            raise reason
        names = construct_names(table.unit)
        for procedure in table.procedures:
            names += [each for each in (*procedure.dummies, procedure.result_name) if each]
        for _, declaration in table.all_declarations(self.setting):
            names += [each.name for each in declaration.entities if "/" not in each.name]
        return [name for name in names if name not in ("", "*")]

    def equivalence_sets(self, table: Table) -> list[set[str]]:
        sets: dict[object, set[str]] = {}
        for place, declaration in table.all_declarations(self.setting):
            if declaration.keyword == "equivalence":
                for entity in declaration.entities:
                    sets.setdefault((place, entity.group), set()).add(entity.name)
        results = {each.result_name for each in table.procedures if each.result_name}
        return [*sets.values(), results]

    def is_taken(self, table: Table, name: str) -> bool:
        """Whether an undeclared name is in use, and not as a function."""
        name_pattern = re.escape(name)
        called = rf"\bcall\s+{name_pattern}\b|^{name_pattern}\s*:(?!:)"
        variable = (
            rf"(?<![\w%]){name_pattern}\b(?!\s*[(=])|(?:^|\)|\bdo\b)[\s\d]*{name_pattern}\s*="
        )
        for unit in table.unit.outwards():
            if unit.name == name:
                return True
            outer = self.table(unit)
            if unit.kind in SUBPROGRAMS and name in outer.executable_text:
                implicit = self.implicit_type(outer, name)
                pattern = f"{called}|{variable}" if implicit else called
                if re.search(pattern, outer.executable_text, re.MULTILINE):
                    return True
        return False

    def host(self, table: Table, name: str) -> Table | None:
        """Where a name is looked for next. An interface body that compiles has imported it."""
        unit = table.unit
        imports = [
            record
            for place, record in table.general("import", self.setting)
            if isinstance(record, UseStatement) and record.only and table.keeps(place, self.setting)
        ]
        if imports and not any((name, name) in each.names for each in imports):
            return None
        if unit.parent:
            return self.table(unit.parent)
        if unit.kind != "submodule":
            return None
        parent = self._module(table, UseStatement(self.parent_name(unit), False, ()))
        ancestor, depth = parent, 0
        while ancestor and ancestor.unit.kind == "submodule":
            if (depth := depth + 1) > MAX_SUBMODULE_DEPTH:
                raise Unresolved(f"the parents of `{unit.name}` form a cycle", "break it")
            ancestor = self._module(
                ancestor, UseStatement(self.parent_name(ancestor.unit), False, ())
            )
        return parent

    @staticmethod
    def parent_name(submodule: ScopingUnit) -> str:
        header = submodule.headers[0].statement.text
        return squeezed(header).lower().partition("(")[2].partition(")")[0]

    def implicit_type(self, table: Table, name: str) -> TypeSpec | None:
        for unit in table.unit.outwards():
            if unit.kind == "interface":
                break
            for _, implicit in self.table(unit).implicit(self.setting):
                if not implicit.letters:
                    return None
                if spec := dict(implicit.letters).get(name[0]):
                    return spec
        return TypeSpec("integer" if "i" <= name[0] <= "n" else "real")

    def used(self, table: Table, name: str) -> Symbol | None:
        """What the unit's USE statements make of a name."""
        uses, setting = table.uses(self.setting), self.setting
        found: list[Symbol] = []
        listed = [(p, use, far) for p, use in uses for near, far in use.names if near == name]
        for place, use, remote in listed:
            if table.keeps(place, setting):
                found.append(self._listed(table, use, remote))
                if found[-1].category not in ("generic", "type"):
                    return found[-1]
        for place, use in uses:
            module = None if use.only else self._module(table, use)
            symbol = module and self._export(module, name)
            if symbol and table.keeps(place, setting) and not self._renamed(table, use, name):
                found.append(symbol)
                if symbol.category not in ("generic", "type"):
                    return symbol
        return _joined(found) if found else None

    def doubt(self, table: Table, name: str) -> Unresolved | None:
        """Why a name that nothing declares may have a declaration all the same."""
        for unit in table.unit.outwards():
            if reason := self._doubt_in(self.table(unit), name):
                return reason
        while unit.kind == "submodule":
            parent = self.host(self.table(unit), name)
            if not parent:
                return Unresolved(f"the parent of `{unit.name}` was not found", FIND_MODULE)
            if reason := self._doubt_in(parent, name):
                return reason
            unit = parent.unit
        return None if "(" in name else self._doubt_in_file(table, unit)

    def _doubt_in_file(self, table: Table, outermost: ScopingUnit) -> Unresolved | None:
        """The name may be a macro, or belong to a file that includes this one."""
        translation = table.translation
        for place, reason in translation.missing.items():
            if place.statement.text.lstrip().startswith("#") and table.keeps(place, self.setting):
                return reason
        if not outermost.end or (not outermost.header and not translation.file.source.language):
            return Unresolved(
                f"{translation.path.name} is not a whole program unit",
                "give s2s the file that includes it",
            )
        return None

    def _doubt_in(self, table: Table, name: str) -> Unresolved | None:
        if (table, name) not in self._doubts:
            self._doubts[table, name] = None  # ends a cycle of modules
            self._doubts[table, name] = self._first_doubt(table, name)
        return self._doubts[table, name]

    def _first_doubt(self, table: Table, name: str) -> Unresolved | None:
        if any("${" in each for each in table.children):
            return Unresolved(f"fypp names parts of `{table.unit.name}`", RUN_FYPP)
        if "(" not in name and (reason := table.unread(self.setting)):
            return reason
        if table.is_library and name.startswith(library.MODULES[table.unit.name].prefixes):
            return _only_the_name(table.unit.name)
        for place, use in table.uses(self.setting):
            if use.only:
                continue
            module = self._module(table, use)
            if module:
                may_pass = self.program.exports.may_give(module, DOUBT) and self.is_public(
                    module, name
                )
                reason = self._doubt_in(module, name) if may_pass else None
            else:
                reason = Unresolved(f"module `{use.module}` was not found", FIND_MODULE)
            if reason and table.keeps(place, self.setting):
                return reason
        return None

    def _visible(self, table: Table, name: str) -> Symbol | None:
        """What a name means in a unit, leaving its host aside."""
        if table.unit.kind == "interface":
            return None
        if table.unit.kind == "type":  # only type parameters hide the host's names
            said = table.declarations(name, self.setting)
            parameter = any(each.declaration.attributes & {"kind", "len"} for each in said)
            return self.member(table, name) if parameter else None
        own = self.member(table, name)
        if own and own.category not in ("generic", "type"):
            return own
        used = self.used(table, name)
        if own and used and used.category in ("generic", "type"):
            return _joined([own, used])
        return own or used

    def _listed(self, table: Table, use: UseStatement, name: str) -> Symbol:
        module = self._module(table, use)
        if not module:
            cause = f"`{name}` comes from module `{use.module}`, which was not found"
            raise Unresolved(cause, FIND_MODULE)
        if symbol := self._export(module, name):
            return symbol
        if module.is_library:
            reason: Unresolved | None = _only_the_name(use.module)
        else:
            reason = self.doubt(module, name)
        if reason:
            raise Unresolved(f"`{name}` comes from `{use.module}`, and {reason.cause}", reason.cure)
        raise Impossible(
            f"module `{use.module}` in {module.translation.path.name} has no public `{name}`",
            "check that s2s is given the right version of the module",
        )

    def _export(self, module: Table, name: str) -> Symbol | None:
        key, program = (module, name), self.program
        if key in program.exported or not program.exports.may_give(module, key_word(name)):
            return program.exported.get(key)
        if key not in self._exports:
            self._exports[key] = None  # ends a cycle of modules
            if self.is_public(module, name):
                self._exports[key] = self._visible(module, name)
            if self._exports[key] and not self.setting.decided:
                program.exported[key] = self._exports[key]
        return self._exports[key]

    def is_public(self, module: Table, name: str) -> bool:
        said = [each.declaration.attributes for each in module.declarations(name, self.setting)]
        for unit in module.children.get(name, ()):
            if unit.kind == "type":
                said.append(self.table(unit).derived.attributes)
        if access := frozenset().union(*said) & {"public", "private"}:
            return "public" in access
        return not module.says("private", self.setting)

    def _renamed(self, table: Table, use: UseStatement, name: str) -> bool:
        """Whether any USE of the same module gives the name away, and none keeps it."""
        return any(
            other.module == use.module and far == name != near and table.keeps(place, self.setting)
            for place, other in table.uses(self.setting)
            for near, far in other.names
        )

    def _module(self, table: Table, use: UseStatement) -> Table | None:
        """Where several files define the module, each is tried, as an arm of #if would be."""
        files = self.program.modules(use.module, table.translation.path, use.intrinsic)
        for units in files:
            path = units[0].file.source.path
            if units is files[-1] or self.setting.decide(f"{use.module} is in {path}"):
                tables = [self.table(unit) for unit in units]
                kept = (t for t in tables[:-1] if t.keeps(t.unit.headers[0], self.setting))
                return next(kept, tables[-1])
        return None

    def _missing_include(self, table: Table) -> Unresolved | None:
        missing = (each for each in table.gaps if each[0] in table.translation.missing)
        return next((reason for place, reason in missing if table.keeps(place, self.setting)), None)

    def _implicit_home(self, table: Table, name: str) -> Table:
        """An undeclared variable is the host's if the host has it too."""
        units = [each for each in table.unit.outwards() if each.kind in SUBPROGRAMS]
        mention = re.compile(rf"(?<![\w%]){re.escape(name)}\b")
        for host in units[1:2]:
            if host.kind not in MODULES and units[0].kind in PROCEDURES:
                outer = self.table(host)
                if mention.search(outer.executable_text) and self.implicit_type(outer, name):
                    return outer
        return self.table(units[0])


def _joined(symbols: list[Symbol]) -> Symbol:
    """Generics of one name add up, and may share it with a type."""
    first = next((each for each in symbols if each.category == "generic"), symbols[0])
    if all(each is first for each in symbols):
        return first
    return replace(
        first,
        attributes=frozenset().union(*(each.attributes for each in symbols)),
        procedures=tuple(dict.fromkeys(p for each in symbols for p in each.procedures)),
        derived=next((each.derived for each in symbols if each.derived), None),
    )


def _only_the_name(module: str) -> Unresolved:
    return Unresolved(
        f"s2s knows only the commonest names of `{module}`",
        "copy the value to a variable of your own first",
    )
