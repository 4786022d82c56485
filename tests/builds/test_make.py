"""The Makefile of docs/builds.md, exactly as it stands there."""

import re
import shutil

from tests.support.cmake import WITH_S2S
from tests.support.rewriting import ROOT, write_tree
from tests.support.samples import FIELDS, TRANSFER, USER
from tests.support.toolchains import GCC, GFORTRAN, call, execute, require

MAIN = f"{USER}use fields\ncall user()\nprint '(i0)', nint(sum(a))\nend\n"


def recipe():
    (text,) = re.findall(r"(?s)```make\n(.*?)```", (ROOT / "docs/builds.md").read_text())
    return text


def make(folder):
    """The sources that were compiled."""
    for program in ("make", GFORTRAN[0], GCC[0]):
        require(program)
    tools = {"FC": GFORTRAN, "CC": GCC}
    settings = [f"{name}={' '.join(command)}" for name, command in tools.items()]
    printed = call(["make", "-j2", *settings], folder, **WITH_S2S).stdout
    return set(re.findall(r"-c build/s2s/(\S+)", printed))


def test_the_recipe_builds_and_rebuilds_only_what_changed(tmp_path):
    files = {"src/fields.f90": FIELDS, "src/main.f90": MAIN, "src/start.c": TRANSFER}
    project = write_tree(tmp_path / "my project", {"Makefile": recipe(), **files})

    assert make(project) == {"fields.f90", "main.f90", "start.c"}
    assert execute(project / "model", 3).stdout == "10000\n"
    assert "workshare" not in (project / "build/s2s/main.f90").read_text()
    assert (project / "build/shims/s2s_transfer.o").exists()
    assert "s2s" not in call(["make", "--no-print-directory"], project).stdout

    (project / "src/start.c").touch()
    assert make(project) == set()

    write_tree(project, {"src/fields.f90": FIELDS.replace("100, 100", "7")})
    assert make(project) == {"fields.f90", "main.f90"}
    assert execute(project / "model", 3).stdout == "7\n"

    shutil.rmtree(project / "build/s2s")
    assert make(project) == {"fields.f90", "main.f90", "start.c"}


def test_an_included_file_of_any_name_may_be_edited_and_removed(tmp_path):
    files = {
        "Makefile": f"{recipe()}build/main.f90.o: src/SIZE\n",
        "src/fields.f90": FIELDS,
        "src/main.f90": "include 'SIZE'\nprint '(i0)', n\nend\n",
        "src/SIZE": "parameter (n = 1)\n",
        "src/start.c": '#include "old.h"\n',
        "src/old.h": "",
    }
    make(write_tree(tmp_path, files))
    make(write_tree(tmp_path, {"src/SIZE": "parameter (n = 2)\n"}))
    assert execute(tmp_path / "model", 1).stdout == "2\n"

    (tmp_path / "src/old.h").unlink()
    assert make(write_tree(tmp_path, {"src/start.c": "int started;\n"})) == {"start.c"}


def test_an_object_may_depend_on_the_copy_of_a_header(tmp_path):
    files = {
        "Makefile": f"{recipe()}build/main.f90.o: $(COPIES)/sizes/n.fi\n",
        "src/fields.f90": FIELDS,
        "src/main.f90": "include 'sizes/n.fi'\nprint '(i0)', n\nend\n",
        "src/sizes/n.fi": "parameter (n = 1)\n",
        "src/start.c": "int started;\n",
    }
    make(write_tree(tmp_path, files))
    assert make(write_tree(tmp_path, {"src/sizes/n.fi": "parameter (n = 2)\n"})) == {"main.f90"}
    assert execute(tmp_path / "model", 1).stdout == "2\n"


def test_the_compiler_reads_the_copies_of_an_include_folder(tmp_path):
    files = {
        "Makefile": f"{recipe()}CPPFLAGS = -Isrc/inc\nCFLAGS += -MMD\n",
        "src/fields.f90": FIELDS,
        "src/main.f90": "end\n",
        "src/inc/start.h": "int started;\n",
        "src/start.c": '#include "start.h"\n',
    }
    make(write_tree(tmp_path, files))
    assert "build/s2s/inc/start.h" in (tmp_path / "build/start.c.d").read_text()


def test_sources_may_lie_in_subfolders(tmp_path):
    files = {
        "Makefile": recipe().replace("fields.f90", "phys/fields.f90").replace("start", "io/start"),
        "src/phys/fields.f90": FIELDS,
        "src/main.f90": MAIN,
        "src/io/start.c": "int started;\n",
    }
    make(write_tree(tmp_path, files))
    assert execute(tmp_path / "model", 3).stdout == "10000\n"
