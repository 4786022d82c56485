"""Drive real CMake projects."""

import os
import re
import sys
from pathlib import Path

from tests.support.rewriting import ROOT
from tests.support.toolchains import call, require

GENERATORS = {"ninja": "Ninja", "make": "Unix Makefiles"}
VERSIONS = ("oldest", "newest")  # scripts/setup --tests installs them
EVERY_WAY = [f"{tool}-{version}" for tool in GENERATORS for version in VERSIONS]
GNU = {"FC": "gfortran-12", "CC": "gcc-12", "CXX": "g++-12"}
GNU |= dict.fromkeys(("CFLAGS", "CXXFLAGS", "FFLAGS", "LDFLAGS"), "-foffload=disable")
LLVM = {"FC": "flang-22", "CC": "clang-22", "CXX": "clang++-22"}
WITH_S2S = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
FROM_CHECKOUT = (f"-Ds2s_DIR={ROOT / 's2s/cmake'}",)


class CMakeBuild:
    def __init__(
        self, source, folder, way="ninja-newest", settings=FROM_CHECKOUT, env=GNU | WITH_S2S
    ):
        tool, version = way.split("-")
        self.cmake = Path(sys.prefix, f"cmake-{version}/cmake/data/bin/cmake")
        for program in (self.cmake, tool, env["FC"], env["CC"]):
            require(program)
        self.source, self.folder, self.way, self.env = source, folder, way, env
        command = [self.cmake, "-S", source, "-B", folder, "-G", GENERATORS[tool], *settings]
        self.configured = call(command, source, **env)

    def build(self):
        """What the build printed."""
        done = call([self.cmake, "--build", self.folder, "-j", "2"], self.source, **self.env)
        return done.stdout + done.stderr

    def remarks(self):
        return "".join(path.read_text() for path in self.folder.glob("**/*.s2s/remarks.txt"))

    def rebuild(self):
        """The names of the sources that had to be compiled."""
        return set(re.findall(r"Building \w+ object .*/([^/]+)\.o$", self.build(), re.MULTILINE))

    def copy(self, target, name):
        (path,) = self.folder.glob(f"**/{target}.s2s/src/**/{name}")
        return path

    def run(self, program):
        return call([self.folder / program], self.folder, OMP_NUM_THREADS="3").stdout
