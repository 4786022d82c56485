"""Which files name something."""

import pytest

from s2s.analysis.project import Project
from s2s.analysis.source_index import SourceIndex
from s2s.options import Options

FILES = {
    "d.c": '#include "c.h"\n',
    "c.h": "void Work(void), a$b(void);\n",
    "b.f90": "call WORK\ncall worker\n",
    "a.cpp": "T operator+=(T a, T b);\n",
}


@pytest.fixture
def index(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return SourceIndex(Project([tmp_path / name for name in FILES], Options()))


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["work"], ["d.c", "c.h", "b.f90"]),
        (["operator+=", "worker"], ["b.f90", "a.cpp"]),
        (["a$b"], ["d.c", "c.h"]),
        (["~T"], ["a.cpp"]),
        (["wor"], []),
    ],
)
def test_the_answer_is_the_same_however_often_it_is_asked(index, names, files):
    for _ in range(100):
        assert [each.path.name for each in index.naming(names)] == files


def test_many_searches_do_not_each_go_through_every_file(index):
    for number in range(100):
        index.naming([f"name{number}"])
    index._lowered = {file: text for file, text in index._lowered.items() if "worker" in text}
    assert [each.path.name for each in index.naming(["worker"])] == ["b.f90"]
