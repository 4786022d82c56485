import json

import pytest

import s2s
from s2s.driver.inputs import discover
from tests.support.rewriting import rewrite, write_tree
from tests.support.samples import FIELDS, FILL, PLAIN, TRANSFER, USER


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kinds(result):
    return {remark.kind for remark in result.remarks}


@pytest.mark.parametrize(
    ("module", "options", "kind"),
    [
        ("src/fields.f90", {}, "applied"),
        ("lib/fields.f90", {}, "missed"),
        ("lib/fields.f90", {"include_dirs": ("lib",)}, "applied"),
        ("lib/deep/fields.f90", {"context": ("lib",)}, "applied"),
        ("lib/deep/fields.f90", {"context": (".",)}, "applied"),
    ],
)
def test_where_a_named_file_finds_its_modules(tmp_path, module, options, kind):
    write_tree(tmp_path, {"src/user.f90": USER, module: FIELDS + FILL})
    result = s2s.check("src/user.f90", s2s.Options(**options))
    assert [(each.path, each.kind) for each in result.remarks] == [("src/user.f90", kind)]


def test_an_excluded_module_is_still_read():
    result = rewrite({"vendor/fields.f90": FIELDS + FILL, "user.f90": USER}, exclude=("vendor",))
    assert result.changed == ["user.f90"]
    assert kinds(result) == {"applied"}


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("gen", ["a.f90", "general.f90"]),
        ("gen/", ["a.f90", "general.f90"]),
        ("./src/gen/*.f90", ["a.f90", "general.f90"]),
        ("**/gen/**", ["a.f90", "general.f90"]),
        ("gen*.f90", ["a.f90"]),
        ("a.f90", ["general.f90", "b.f90"]),
    ],
)
def test_exclude_patterns(tmp_path, pattern, left):
    write_tree(tmp_path / "src", {"a.f90": PLAIN, "general.f90": PLAIN, "gen/b.f90": PLAIN})
    inputs = discover(["src"], s2s.Options(exclude=(pattern,)))
    assert [path.name for path in inputs.sources] == left


def flags_from(tmp_path, entries, name="src/a.F90", **options):
    entries = [{"directory": str(tmp_path / "build"), "file": f"../{name}", **e} for e in entries]
    write_tree(tmp_path, {name: "", "build/compile_commands.json": json.dumps(entries)})
    inputs = discover(["src"], s2s.Options(build_dir=tmp_path / "build", **options))
    return inputs.project.flags(tmp_path / name)


def test_flags_come_from_the_compilation_database(tmp_path):
    write_tree(tmp_path, {"build/more.rsp": "-DFROM_FILE"})
    command = "gfortran -I../inc -I '../my inc' -DA -D B=2 -DC -UC @more.rsp -c ../src/a.F90"
    flags = flags_from(tmp_path, [{"command": command}], defines={"B": "3"})
    assert flags.include_dirs == (tmp_path / "inc", tmp_path / "my inc")
    assert flags.defines == {"A": "1", "B": "3", "FROM_FILE": "1"}
    assert (flags.undefines, flags.complete) == (("C",), True)


def test_a_file_built_twice_keeps_only_the_macros_that_agree(tmp_path):
    builds = [{"arguments": ["cc", "-DSAME", f"-DKIND={kind}"]} for kind in (4, 8)]
    flags = flags_from(tmp_path, builds, "src/a.c")
    assert (flags.defines, flags.complete) == ({"SAME": "1"}, False)


@pytest.mark.parametrize("content", [None, "", "{", "[1]", '{"a": 1}', '[{"file": "a.c"}]'])
def test_a_bad_database_is_bad_usage(tmp_path, content):
    write_tree(tmp_path, {} if content is None else {"compile_commands.json": content})
    with pytest.raises(s2s.UsageError, match=r"compile_commands\.json"):
        s2s.check(".", s2s.Options(build_dir=tmp_path))


def test_text_names_stay_inside_the_scratch_folder():
    with pytest.raises(s2s.UsageError, match="relative path"):
        s2s.rewrite_texts({"../a.f90": PLAIN})


def test_a_pattern_may_lead_out_of_the_current_folder(tmp_path, monkeypatch):
    write_tree(tmp_path, {"src/a.f90": PLAIN, "src/gen/b.f90": PLAIN, "build/Makefile": ""})
    monkeypatch.chdir("build")
    inputs = discover(["../src"], s2s.Options(exclude=("../src/gen",)))
    assert [path.name for path in inputs.sources] == ["a.f90"]


def test_excluding_one_of_two_modules_settles_their_disagreement():
    other = FIELDS.replace("100, 100", "7")
    files = {"old/fields.f90": other, "new/fields.f90": FIELDS, "user.f90": USER}
    assert kinds(rewrite(files)) == {"missed"}
    assert "a(:,k) = 1.0" in rewrite(files, exclude=("old",)).text()
    assert "a(:,k)" not in rewrite(files, exclude=("new",)).text()


def test_what_tools_leave_in_a_tree_is_not_read(tmp_path):
    theirs = ("build/CMakeFiles/a.f90-pp.f90", "build/model.s2s/src/a.f90", "env/lib/test.f90")
    marks = {"build/model.s2s/manifest.txt": "", "env/pyvenv.cfg": ""}
    write_tree(tmp_path, dict.fromkeys((*theirs, "a.f90", "build/made.f90"), FILL) | marks)
    result = s2s.rewrite(".", output="out")
    assert [each.path for each in result.remarks] == ["a.f90", "build/made.f90"]
    assert (tmp_path / "out/env").readlink() == tmp_path / "env"


@pytest.mark.parametrize("space", [b"\xc2\xa0", b"\xa0"])
def test_a_no_break_space_in_a_directive_is_pointed_at(tmp_path, space):
    text = FILL.encode()
    in_comment = text.replace(b"workshare\n", b"workshare !" + space + b"\n")
    write_tree(
        tmp_path, {"a.f90": text.replace(b"end p", b"end" + space + b"p"), "b.f90": in_comment}
    )
    remarks = s2s.check(".").remarks
    assert [(r.line, r.column, r.code) for r in remarks] == [(7, 12, "IO502"), (6, 3, "WS101")]


def test_shims_lie_at_the_top_of_the_program_whichever_files_are_named(tmp_path):
    write_tree(tmp_path, {"src/io/start.c": TRANSFER})
    options = s2s.Options(compiler="gcc", context=(".",))
    assert b"+++ b/s2s_runtime/" in s2s.diff(s2s.check("src/io/start.c", options))
    s2s.rewrite("src/io/start.c", options, output="out")
    s2s.rewrite("src/io/start.c", options, in_place=True)
    assert {each.parent for each in tmp_path.rglob("s2s_runtime")} == {tmp_path, tmp_path / "out"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "gen*"}, r"must be a tuple, such as \('gen\*',\)"),
        ({"compiler": "gnu"}, "choose from gcc, llvm"),
        ({"min_parallel": -1}, "0 or more"),
        ({"defines": {"N": 1}}, "must be a string"),
    ],
)
def test_the_api_rejects_options_that_the_command_line_would(options, message):
    with pytest.raises(s2s.UsageError, match=message):
        s2s.check(".", s2s.Options(**options))
