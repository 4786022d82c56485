import pytest

from s2s.analysis.model import Evaluate
from s2s.analysis.refusal import Refusal
from s2s.emit.directives import ClauseChanges
from s2s.emit.editor import Editor
from s2s.emit.edits import Edit, joined_at_semicolons, spliced
from s2s.parsers.brackets import parenthesised
from s2s.parsers.source import Span
from tests.support.programs import Tree

C = """\
void f(int *a, int n) {
  int t;
  // Why.
  #pragma omp parallel private(t, n)
  a[0] = 1; // One.
}
"""
FORTRAN = """\
subroutine f(a, n)
  integer :: a(2), n, t
  ! Why.
  !$omp parallel private(t, n)
  a(1) = 1 ! One.
  !$omp end parallel
end
"""


class Editing:
    def __init__(self, name, text):
        tree = Tree({name: text.encode()})
        self.editor, self.function = Editor(tree.project), tree.function()
        self.source = self.function.span.source
        self.construct = next(self.function.constructs())
        self.statement = next(e for e in self.construct.walk() if isinstance(e, Evaluate))

    def text(self, edits):
        return spliced(Span(self.source, 0, len(self.source.text)), self.editor.merged(edits))


@pytest.fixture(params=[("a.c", C), ("a.f90", FORTRAN)], ids=["c", "fortran"])
def editing(request):
    return Editing(*request.param)


def test_lines_above_a_construct_go_before_its_comments(editing):
    text = editing.text([editing.editor.above(editing.construct.span, "x\n")])
    assert text.splitlines()[2] == "  x"
    assert text.splitlines()[3].endswith("Why.")


def test_wrapping_moves_the_text_right_and_keeps_its_comment(editing):
    lines = editing.text(editing.editor.wrap(editing.statement.span, "x\n", "y\n", 1)).splitlines()
    assert (lines[4], lines[6]) == ("  x", "  y")
    assert lines[5] == "  " + editing.source.text.splitlines()[4]


def test_all_changes_to_a_directive_are_made_at_once(editing):
    changes = ClauseChanges(["shared(a)"], unprivatised={"t"})
    text = editing.text(editing.editor.change_directive(editing.construct, changes))
    assert text == editing.source.text.replace("private(t, n)", "private(n) shared(a)")


def test_edits_that_overlap_are_refused(editing):
    span = editing.statement.span
    edits = [editing.editor.replace(span, "x\n"), Edit(span.path, span.start, span.start + 1, "")]
    with pytest.raises(Refusal, match="two ways"):
        editing.editor.merged(edits)


def test_an_import_is_made_once_and_before_declarations():
    editing = Editing("a.f90", FORTRAN.replace("\n", "\r\n"))
    editor, function = editing.editor, editing.function
    edits = editor.need_declaration(function, "real :: x\n", ["use m\n"])
    text = editing.text([*edits, *editor.need_import(function, ["use m\n"])])
    assert text.split("\r\n")[1:4] == ["  use m", "  integer :: a(2), n, t", "  real :: x"]


@pytest.mark.parametrize(
    ("text", "language", "is_bare"),
    [
        ("a%b(i + 1)%c", "fortran", True),
        ("a%b", "c", False),
        ("p->n[f(')')]", "c", True),
        ("(a) + (b)", "c", False),
        ("(a + b)", "c", True),
        ("(int)(a)", "c", False),
        ("-1", "fortran", False),
    ],
)
def test_an_operand_gets_parentheses_where_it_needs_them(text, language, is_bare):
    assert parenthesised(text, language) == (text if is_bare else f"({text})")


def test_only_edits_that_share_a_semicolon_are_joined():
    editing = Editing("a.f90", FORTRAN.replace("a(1) = 1", "a(1) = 1 ; a(2) = 2"))
    editor, source = editing.editor, editing.source
    one, two = (each.span for each in editing.construct.body.statements)
    edits = joined_at_semicolons(source, [editor.after(one, "x\n"), editor.before(two, "y\n")])
    lines = [each.strip() for each in editing.text(edits).splitlines()]
    assert lines[4:8] == ["a(1) = 1", "x", "y", "a(2) = 2 ! One."]
    for start, end in ((one.end - 1, two.start), (one.end + 1, one.end + 2)):
        clash = [Edit(source.path, one.start, two.start, "x"), Edit(source.path, start, end, "y")]
        with pytest.raises(Refusal, match="two ways"):
            editing.text(joined_at_semicolons(source, clash))
