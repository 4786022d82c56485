"""Remarks about files, as opposed to the constructs in them, and the list of all rules."""

import sys

from s2s.errors import unknown
from s2s.remarks import Kind, Rule, rules_in
from s2s.rewrites.registry import PASSES

FILES = "files"  # in place of a pass's name


def _rule(code: str, kind: Kind, title: str, explanation: str, example: str) -> Rule:
    return Rule(code, kind, FILES, title, explanation, example)


INCLUDED = _rule(
    "IO201",
    "missed",
    "A candidate in an included file stayed as it was",
    "The names in an included file mean whatever its includer makes them mean. s2s rewrites such "
    "a file only if each source that includes it leads to the same new text, and needs no change "
    "of its own for it. Run s2s on a folder that holds the includers too, or move the construct "
    "into a source file.",
    "! zero.inc, included where `a` is a vector and also where it is a matrix\n"
    "!$omp workshare\na = 0\n!$omp end workshare",
)
KEPT_ASIDE = _rule(
    "IO301",
    "warning",
    "Something in the output folder was renamed",
    "s2s replaces only what it knows to have written itself. This file, folder or link was made "
    "or changed by someone else, or s2s has no record of it in its cache. It is kept beside the "
    "new copy, with a number after its name. Rename it back if -o named the wrong folder, move "
    "your changes into the sources, or delete it. The copy of a file that you renamed or deleted "
    "is put aside in the same way, so that no build or run takes it. So is a shim that "
    "--in-place replaces, since you may have edited it.",
    "s2s rewrite src -o out   # after an edit of out/solver.f90, which becomes solver.f90.~1~",
)
BEYOND_FLAGS = _rule(
    "IO202",
    "missed",
    "The file's compile flags rule out the new code",
    "With -p, or under CMake, s2s reads the language standard, the line length and the OpenMP "
    "version from each file's compile command. The new code for this construct would not build "
    "with them, or would be wrong, as with -fno-automatic. Raise or drop the flag for this file.",
    "gfortran -std=f95 -fopenmp -c solver.f90   # in compile_commands.json",
)
LINKED = _rule(
    "IO203",
    "missed",
    "A symbolic link makes a source into other code",
    "A compiler looks for included files beside the link, and there it finds other ones than "
    "beside the source. One new text need not be right for both. Run s2s on the link's folder "
    "alone, or leave out a link that you do not build with --exclude.",
    "ln -s ../model/solver.f90 run && s2s check .   # model/ and run/ each have a size.inc",
)
SHARED_MODULE = _rule(
    "IO302",
    "warning",
    "A CMake target may read the wrong module file",
    "Two targets compile this source into the same module folder, or an old module file lies "
    "beside the sources. hoist-shared or spill-private would change the module's procedures, which "
    "the other file does not show, and so neither pass runs on that target. Give each target a "
    "Fortran_MODULE_DIRECTORY of its own, or remove the old file, and build in a fresh folder. "
    "Until then a kernel may overflow its stack, which `s2s memory` shows.",
    "add_executable(model physics.f90 main.f90)\nadd_executable(unit physics.f90 unit.f90)",
)
FOREIGN_COMMANDS = _rule(
    "IO303",
    "warning",
    "The compile commands are of other files",
    "The compile_commands.json of -p names no file of these folders, so s2s reads the sources "
    "without their macros, include folders and limits. If the project was moved or copied, let "
    "its build write that file again.",
    "mv model model2 && s2s check model2/src -p model2/build",
)
NO_LIBCLANG = _rule(
    "IO401",
    "note",
    "C++ needs libclang",
    "s2s reads C++ through libclang, which is not installed. The file is copied as it is, and "
    "this note points at its first candidate. Install it with `pip install 's2s[cxx]'`.",
    "s2s check solver.cpp   # after a plain `pip install s2s`",
)
NOT_A_SOURCE = _rule(
    "IO402",
    "note",
    "A named file is not C, C++ or Fortran",
    "The suffix tells s2s a file's language. A file with any other suffix is copied as it is. "
    "For a template, run s2s on the file that the build makes from it.",
    "s2s check solver.f90.in",
)
NOT_REACHED = _rule(
    "IO403",
    "note",
    "A pass does not reach into an included file",
    "The passes that change call chains start only from kernels in source files, and in what C++ "
    "includes. And an included file is only rewritten if it is named, or lies in a folder that is "
    "named.",
    "s2s rewrite src/solver.f90   # solver.f90 includes zero.inc, which holds a workshare",
)
FROM_MACRO = _rule(
    "IO404",
    "note",
    "A macro makes a directive in Fortran",
    "s2s reads Fortran directives as they are written. This note points at a file's first "
    "candidate that a macro makes. Write the directive out, or run s2s on preprocessed source.",
    "#define OMP(words) !$omp words\nOMP(workshare)",
)
NOT_READ = _rule(
    "IO405",
    "note",
    "A candidate lies in C++ that s2s has not read",
    "libclang drops code silently after an error, so a function with one is left alone: give the "
    "build's -I and -D, or -p. A template is only read as it is instantiated: run s2s on a folder "
    "that holds its users too.",
    "template <class T> void f(T *a) {\n#pragma omp target map(a[0:1])\n  a[0] = 0;\n}",
)
UNREADABLE = _rule(
    "IO501",
    "error",
    "A file cannot be read",
    "The path does not exist, is not a regular file, or may not be read. "
    "The other files are still processed.",
    "s2s check no-such-file.f90",
)
NOT_TEXT = _rule(
    "IO502",
    "error",
    "A source file is not text that compilers read",
    "s2s reads UTF-8, Latin-1 and other encodings that extend ASCII, with LF or CRLF line ends. "
    "This file is binary, is UTF-16, ends its lines with CR alone, or has a no-break space in a "
    "directive. It is copied as it is. Convert it, or leave it out with --exclude.",
    "iconv -f UTF-16 -t UTF-8 solver.f90",
)
OVER_LIMIT = _rule(
    "IO503",
    "error",
    "A source file is beyond a limit of s2s",
    "The file is too large, or nests too deeply. It is copied as it is. "
    "Split it, or leave it out with --exclude.",
    "s2s rewrite src --exclude generated_table.c",
)
BROKEN = _rule(
    "IO504",
    "error",
    "A source file cannot be understood",
    "The file, or one that it needs, is malformed at the place shown. "
    "No pass changes the file, and the other files are still processed.",
    "!$omp workshare\na = 0\nend subroutine   ! no `end workshare` came first",
)
UNWRITABLE = _rule(
    "IO505",
    "error",
    "Output cannot be written",
    "The disk is full, or the place may not be written. No file is left half written. With "
    "--in-place no source changes unless all of them can, since one change may span files.",
    "s2s rewrite src -o /read-only/out",
)
INTERNAL = _rule(
    "IO599",
    "error",
    "A pass failed",
    "This is a fault in s2s. No pass changes the file, and the other files are still processed. "
    "Please report it with the traceback that S2S_DEBUG=1 prints. "
    "Until it is mended, --passes or --exclude avoids it.",
    "S2S_DEBUG=1 s2s check solver.f90",
)


def rules_by_pass(name: str) -> list[Rule]:
    step = next((step for step in PASSES if step.name == name), None)
    return step.rules() if step else rules_in(sys.modules[__name__])


def all_rules() -> dict[str, Rule]:
    """By code: those of each pass in turn, then those about files."""
    groups = [*(step.rules() for step in PASSES), rules_in(sys.modules[__name__])]
    return {rule.code: rule for group in groups for rule in group}


def rule_for(code: str) -> Rule:
    known = all_rules()
    if code.upper() not in known:
        raise unknown("code", code.upper(), known, "`s2s explain` lists them all")
    return known[code.upper()]
