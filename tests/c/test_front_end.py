import pytest

from s2s.analysis.constants import integer_value
from s2s.analysis.model import Call, Construct, Declaration, Evaluate, Loop, Opaque, Unknown
from s2s.parsers.c.stream import Stream
from s2s.parsers.source import SourceError
from tests.support.programs import ROOT, Tree


def body(text, before="", **flags):
    tree = Tree(f"{before}\nvoid f(int n, double *a) {{\n{text}\n}}", **flags)
    return tree.function().body.statements


def described(type_):
    if type_.kind == "array":
        extent = type_.dimensions[0].extent
        return f"{extent and integer_value(extent)} of {described(type_.target)}"
    if type_.target:
        return f"{type_.kind} {described(type_.target)}"
    return f"{type_.kind}{type_.size or ''}"


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
    ],
)
def test_spans_are_those_of_the_original_bytes(encode):
    text = "#define N 4\n/* é */ static int f(int n)\n{\n\tint a[N], b = n + N; // é\n return b; }"
    function = Tree(encode(text)).function()
    spans = (function.header, function.name_span, function.parameter_list)
    assert [each.text for each in spans] == ["static int f(int n)", "f", "int n"]
    assert [each.span.text for each in function.body.statements] == [
        "int a[N], b = n + N;",
        "return b;",
    ]
    array = function.variables[0]
    assert (array.specifiers.text, array.declarator.text) == ("int", "a[N]")


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("unsigned long long x;", "integer8"),
        ("long double _Complex x;", "complex32"),
        ("uint16_t x[2][3];", "2 of 3 of integer2"),
        ("float *x[4];", "4 of pointer real4"),
        ("float (*x)[4];", "pointer 4 of real4"),
        ("int (*(*x)(int))[2];", "pointer function pointer 2 of integer4"),
        ("typedef double row[3]; row x[sizeof(int)];", "4 of 3 of real8"),
        ("enum {A = 3, B} x[B];", "4 of integer4"),
        ("int x[] = {1, 2, 3,};", "3 of integer4"),
        ("int x[] = {[7] = 1};", "None of integer4"),
        ("int x[][2] = {1, 2, 3, 4};", "None of 2 of integer4"),
        ('char x[] = "a\\n" "b";', "4 of integer1"),
        ("__typeof__(a[0] + n) x;", "real8"),
        ("float x __attribute__((vector_size(16)));", "unknown"),
        ("double *__restrict__ const x = a;", "pointer real8"),
    ],
)
def test_types(declaration, expected):
    assert described(body(declaration, "#include <stdint.h>")[-1].variables[0].type) == expected


def test_alignment_and_packing_are_kept():
    before = """
struct __attribute__((packed)) p { char c; int i : 3; };
#pragma pack(push, 2)
struct q { struct q *next; _Alignas(double) char c; };
#pragma pack(pop)
struct r { int i; } __attribute__((aligned(32)));"""
    statements = body("struct p x; struct q y; struct r z;", before)
    p, q, r = (each.variables[0].type.record for each in statements)
    assert [(each.packed, each.packing) for each in (p, q, r)] == [(1, None), (0, 2), (0, None)]
    assert (p.member("i").bits.value, r.alignment.value) == (3, 32)
    assert q.member("next").type.target.record is q
    assert q.member("c").alignment.measured.size == 8


def test_expressions_keep_the_users_words():
    (statement,) = body("a[N] = -(n) * /* c */ (double)SQ(n);", "#define N 2+1\n#define SQ(x) x*x")
    written = [node.text for node in statement.nodes() if not node.expanded]
    assert written == [
        *("a[N] = -(n) * (double)SQ(n)", "a[N]", "a", "N"),
        *("-(n) * (double)SQ(n)", "-(n)", "n"),
    ]


def test_an_inner_name_hides_an_outer_typedef_or_variable():
    _, product, block = body("int T; T * n; { int n; n = 1; }", "typedef int T;")
    assert isinstance(product, Evaluate)
    assert block.statements[1].expression.target.variable == block.statements[0].variables[0]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("int i = 0; i < n; i++", ("0", "n", None, False, False)),
        ("int i = n; 0 <= i; i -= 2", ("n", "0", "2", True, True)),
        ("n = 1; n != 9; ++n", ("1", "9", None, False, False)),
        ("int i = 0; i < n; i = 3 + i", ("0", "n", "3", False, False)),
        ("int i = 0; i < n; i--", None),
        ("int i = 1; i < n; i *= 2", None),
        ("int i = 1; i < n - i; i++", None),
        (";;", None),
    ],
)
def test_canonical_loops(header, expected):
    found = body(f"for ({header}) ;")[0].counter
    step = found and found.step and found.step.text
    assert expected == (
        found and (found.first.text, found.limit.text, step, found.inclusive, found.down)
    )


def test_clauses_are_expanded_and_resolved():
    before = "#define ITEMS s->v[1:n], a[:n ? 2 : 3]\nstruct { double *v; } *s;"
    (construct,) = body("#pragma omp target update \\\n to(ITEMS) if(n > 1) // c", before)
    to, condition = construct.clauses
    assert (construct.name, to.text, to.span.text) == ("target update", "to(ITEMS)", "to(ITEMS)")
    assert [(each.root.name, each.subscripts[0].length.text) for each in to.items] == [
        ("s", "n"),
        ("a", "n ? 2 : 3"),
    ]
    assert condition.items[0].operator == ">"
    assert construct.pragma.text.endswith("if(n > 1)")


def test_a_pragma_operator_is_the_users_unless_a_macro_makes_it():
    before = '#define N 4\n#define WAIT _Pragma("omp taskwait")'
    written, made = body('_Pragma("omp target enter data map(to: a[0:N])")\nWAIT', before)
    assert (written.from_macro, made.from_macro, made.span.text) == (False, True, "WAIT")
    assert written.directive.clause("map").items == ("a[0:N]",)
    assert integer_value(written.clauses[0].items[0].subscripts[0].length) == 4


def test_statements_that_share_a_macro_call_are_flagged():
    before = "#define TWO n++; n++\n#define ONE do { n++; } while (0)\n#define NONE(x)"
    assert [(each.span.text, each.from_macro) for each in body("TWO; ONE; NONE(n);", before)] == [
        ("TWO", True),
        ("TWO;", True),
        ("ONE;", False),
        ("NONE(n);", False),
    ]


def test_a_hint_stays_with_its_loop():
    (loop,) = body("#pragma GCC ivdep\nfor (;;) ;")
    assert isinstance(loop, Loop) and loop.span.text.startswith("#pragma")


def test_what_cannot_be_read_costs_only_itself():
    statements = body('asm("nop"); int m = ({ n++; }); if n; n = = 1;\n#pragma omp frob\nn++; n--;')
    kinds = [Opaque, Declaration, Opaque, Evaluate, Opaque, Evaluate]
    assert [type(each) for each in statements] == kinds
    assert isinstance(statements[1].variables[0].initialiser, Unknown)
    unit = Tree("int old(a) int a; { return a; }\nvoid f(void) {}").unit
    assert ([each.name for each in unit.functions], len(unit.skipped)) == (["f"], 1)


@pytest.mark.parametrize(
    ("test", "flags", "kinds"),
    [
        ("#ifdef X", {}, [Opaque]),
        ("#ifdef X", {"defines": {"X": "1"}}, [Evaluate]),
        ("#ifdef X", {"undefines": ("X",)}, []),
        ("#ifdef X", {"complete": True}, []),
        ("#ifdef __NVCOMPILER", {"complete": True}, [Opaque]),
        ("#if 0", {}, []),
        ("#if defined(_OPENMP)", {}, [Evaluate]),
        ("#if _OPENMP > 299900", {}, [Opaque]),
        ("#define X 2\n#if X > 2", {}, []),
        ("#ifndef X\n#define X 2\n#endif\n#if X > 2", {}, [Opaque]),
    ],
)
def test_an_arm_that_another_build_may_take_is_opaque(test, flags, kinds):
    assert [type(each) for each in body(f"{test}\nn++;\n#endif", **flags)] == kinds


def test_arms_tell_which_statements_are_compiled_together():
    plain, other, taken = body("n++;\n#ifdef X\na++;\n#else\nn--;\n#endif")
    assert plain.arms == () and len({plain.arms, other.arms, taken.arms}) == 3
    assert [each.text for each in other.mentions] == ["a"]


def test_text_that_depends_on_a_setting_is_uncertain():
    before = "#ifdef X\n#define LOG(x) g(x)\n#else\n#define LOG(x)\n#endif\n"
    before += "#ifndef N\n#define N 4\n#endif\n#ifdef X\nint *v;\n#else\nint v[2];\n#endif"
    text = "LOG(n); n = N; v[0] = 1; n = 1\n#ifdef X\n+ 2\n#endif\n;"
    statements = body(text, before)
    assert [each.uncertain for each in statements] == [True, False, True, True]
    assert statements[1].expression.value.configurable


def test_a_statement_that_a_conditional_pragma_governs_straddles():
    _, loop = body("#ifdef X\n#pragma omp parallel for\n#endif\nfor (n = 0; n < 9; n++) ;")
    (construct,) = body("#ifdef _OPENMP\n#pragma omp parallel\n#endif\nn++;")
    assert isinstance(construct, Construct)
    assert (loop.straddles, construct.straddles, construct.uncertain) == (True, True, False)


def test_headers_are_read_as_rewritten_and_recorded():
    tree = Tree(
        {
            "src/a.c": '#include "g.h"\n#include <g.h>\nint g(int n) { return h(n); }',
            "inc/g.h": '#ifndef G_H\n#define G_H\n#include "../h.h"\nint g(int);\n#endif',
            "h.h": "#pragma once\nstatic inline int h(int n) { return n; }",
        },
        include_dirs=(ROOT / "inc",),
    )
    assert tree.unit.includes == (ROOT / "inc/g.h", ROOT / "h.h")
    assert [(f.name, f.span.path.name, f.arms) for f in tree.unit.functions] == [
        ("h", "h.h", ()),
        ("g", "a.c", ()),
    ]
    assert [each.parameter_list.text for each in tree.program.prototypes(tree.function("g"))] == [
        "int"
    ]


def test_a_missing_header_spoils_only_what_it_may_define():
    text = "Comm c = WORLD; Comm *p = (Comm *)a; CHECK(n); a[0] = 1;"
    tree = Tree(f"#include <no_such_library.h>\nvoid f(int n, double *a) {{ {text} }}")
    statements = tree.function().body.statements
    assert [each.uncertain for each in statements] == [False, False, True, False]
    assert [each.name for each in tree.function().variables] == ["c", "p"]
    assert "no_such_library.h" in tree.unit.missing[0].reason


def test_system_macros_leave_plain_calls():
    before = "#include <assert.h>\n#include <tgmath.h>\n#include <stdio.h>"
    statements = body('assert(n); fprintf(stderr, "%g", sqrt(*a));', before)
    calls = [node for each in statements for node in each.nodes() if isinstance(node, Call)]
    assert [each.name for each in calls] == ["__builtin_abort", "fprintf", "sqrt"]


def test_declare_target():
    tree = Tree("""
        #pragma omp declare target
        int x; void f(void) {}
        #pragma omp end declare target
        int y, z; void g(void) {}
        #pragma omp declare target link(z)
        """)
    marked = (*tree.unit.globals(), *tree.unit.functions)
    assert [each.name for each in marked if "declare target" in each.attributes] == ["x", "z", "f"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("int x;\n\n#if 1 +\n#endif\n", 3, "preprocessor says"),
        ("int x;\nvoid f(void) {\n", 2, "never closed"),
        ("int x;\n}\n", 2, "no partner"),
        ('#include "a.c"\n', 1, "nested"),
        ("void f(void)\n" + "{" * 300 + "}" * 300, 2, "more than 256 deep"),
    ],
)
def test_an_unreadable_file_says_where_and_why(text, line, cause):
    tree = Tree(text)
    with pytest.raises(SourceError, match=cause) as caught:
        tree.function()
    assert tree.sources["a.c"].line_of(caught.value.offset) == line


def test_without_a_preprocessor(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(SourceError, match="needs a C preprocessor"):
        Tree("int x;").function()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("-7 / 2", -3), ("-7 % 2", -1), ("1 << 4 | 010", 24), ("(char)300", 44), ("K * 2", 6)],
        *[("0u - 1", 2**32 - 1), ("'a' ? sizeof(long) : n", 8)],
        *[("1 / 0", None), ("n", None), ("(int)(1 / 2.0 * 4)", None), ("-1 < 1u", None)],
    ],
)
def test_constants(text, value):
    assert integer_value(body(f"{text};", "static const int K = 3;")[0].expression) == value


def test_a_name_that_an_unread_declaration_may_hide_is_uncertain():
    nested, call, block, after = body("int g(void) { return n; } g(); { int n @; n++; } n++;")
    assert isinstance(nested, Opaque) and call.uncertain
    assert block.statements[1].uncertain and not after.uncertain


def test_system_declarations_are_kept_only_where_a_name_leads_to_them(monkeypatch):
    lengths, only = [], Stream.only
    monkeypatch.setattr(Stream, "only", lambda s, kept: lengths.append(len(kept)) or only(s, kept))
    headers = "".join(f"#include <{each}.h>\n" for each in ("math", "stdio", "stdlib", "sys/stat"))
    first, second = body("struct stat s; int k = FP_NAN;", headers)
    time = first.variables[0].type.record.member("st_mtim").type
    assert described(time.record.member("tv_sec").type) == "integer8"
    assert integer_value(second.variables[0].initialiser) == 0
    assert lengths[0] < 1000
