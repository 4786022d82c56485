from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s2s.driver.markers import with_line_markers
from s2s.driver.revision import Alignment, Revision
from s2s.emit.edits import Edit
from s2s.parsers.source import SourceFile

PATH = Path("/src/a.f90")
TEXTS = st.text("ab\n\r\f", max_size=40)


def revision_of(text):
    return Revision.of(SourceFile(PATH, text, "fortran"))


@st.composite
def revisions(draw):
    revision = revision_of(draw(TEXTS))
    for _ in range(draw(st.integers(1, 3))):
        cuts = sorted(draw(st.lists(st.integers(0, len(revision.present.text)), max_size=6)))
        spans = zip(cuts[::2], cuts[1::2], strict=False)
        revision = revision.edited([Edit(PATH, *span, draw(TEXTS)) for span in spans])
    return revision


@settings(derandomize=True, deadline=None, max_examples=300)
@given(revisions())
def test_untouched_text_maps_back_through_any_edits(revision):
    old, new = revision.original.text, revision.present.text
    for origin, start, length in revision.kept():
        assert old[origin : origin + length] == new[start : start + length]
        assert all(revision.origin(start + step) == origin + step for step in range(length))

    alignment = Alignment(revision)
    assert [i for block in alignment.blocks for i in block.old] == list(range(len(alignment.old)))
    assert [i for block in alignment.blocks for i in block.new] == list(range(len(alignment.new)))
    for block in alignment.blocks:
        if block.same:
            assert [alignment.old[i] for i in block.old] == [alignment.new[i] for i in block.new]

    marked = with_line_markers(revision, False).split("\n")
    assert "\n".join(line for line in marked if not line.startswith("#")) == new


def test_insertions_at_one_offset_keep_their_order():
    edits = [Edit(PATH, 1, 2, "X"), Edit(PATH, 1, 1, "2"), Edit(PATH, 1, 1, "1")]
    assert revision_of("abc").edited(edits).present.text == "a21Xc"


@pytest.mark.parametrize("spans", [[(0, 2), (1, 3)], [(2, 1)], [(0, 9)]])
def test_impossible_edits_are_rejected(spans):
    with pytest.raises(ValueError, match="overlap"):
        revision_of("abc").edited([Edit(PATH, *span, "") for span in spans])
