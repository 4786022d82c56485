"""s2s as users get it: built from a wheel or a git URL, and run far from the checkout."""

import json
import os
import re
import shutil
import site
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.cmake import GNU, CMakeBuild
from tests.support.rewriting import ROOT, write_tree
from tests.support.samples import FILL
from tests.support.toolchains import call, require

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
# Nothing is downloaded: the build back end and the dependencies are those of the tests.
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def files_in(package):
    paths = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package) for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold, of all that the package is built from."""
    require("git")
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "s2s", folder / "s2s", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "all"]):
        call([*git, *words], folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def prefix(request, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    package = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        call([*PIP, "wheel", *OFFLINE, repository], folder)
        (package,) = folder.glob("*.whl")
    prefix = folder / "env"
    venv.create(prefix, symlinks=True)
    # Only the folders, and not their .pth files, which lead to the checkout.
    write_tree(site_packages(prefix), {"dependencies.pth": "\n".join(site.getsitepackages())})
    install = ("install", *OFFLINE, "--no-compile", "--ignore-installed", package)
    call([prefix / "bin/python", *PIP[1:], *install], folder, PYTHONPATH="")
    return prefix


def site_packages(prefix):
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


def environment(prefix, on_path):
    folders = [each for each in os.get_exec_path() if not shutil.which("s2s", path=each)]
    folders = [str(prefix / "bin"), *folders] if on_path else folders
    return GNU | {"PATH": os.pathsep.join(folders), "PYTHONPATH": ""}


def test_every_file_of_the_package_is_installed(prefix, repository):
    assert files_in(site_packages(prefix) / "s2s") == files_in(repository / "s2s")


def test_it_rewrites_a_file(prefix, tmp_path):
    write_tree(tmp_path, {"fill.f90": FILL})
    command = [prefix / "bin/s2s", "rewrite", "fill.f90", "--format=json"]
    done = call(command, tmp_path, PYTHONPATH="")
    assert [each["kind"] for each in json.loads(done.stdout)["remarks"]] == ["applied"]
    assert "do " in (tmp_path / "s2s-out/fill.f90").read_text()


def test_cmake_builds_the_corpus_project_with_it(prefix, tmp_path, request):
    source = shutil.copytree(ROOT / "corpus/cmake-project", tmp_path / "source")
    cmake_dir = call([prefix / "bin/s2s", "cmake-dir"], tmp_path, PYTHONPATH="").stdout.strip()
    assert Path(cmake_dir).is_relative_to(prefix.resolve())
    # Each installation tries one of the two ways to find the package.
    on_path = request.node.callspec.params["prefix"] == "wheel"
    settings = [] if on_path else [f"-Ds2s_DIR={cmake_dir}"]
    env = environment(prefix, on_path)
    project = CMakeBuild(
        source, tmp_path / "build", "ninja-oldest" if on_path else "make-newest", settings, env
    )
    assert f"S2S_EXECUTABLE:FILEPATH={prefix}/" in (project.folder / "CMakeCache.txt").read_text()
    project.build()
    applied = set(re.findall(r"\[(\w\w)1\d\d\]", project.remarks()))
    assert applied == {"WS", "ST", "HS", "SP", "OG", "UL"}
    assert project.run("column_model") == "ok\n"
