"""How much private memory a compiler and a GPU give each OpenMP thread."""

from __future__ import annotations

from dataclasses import dataclass

from s2s.options import Options

KIB = 1024


@dataclass(frozen=True)
class DeviceProfile:
    name: str
    scratch: int  # bytes for one hardware thread: a warp, a wavefront or a sub-group
    width: int  # its SIMD lanes
    lanes_are_threads: bool  # else the hardware thread is one OpenMP thread, with lanes for `simd`
    source: str
    lane_stack: int | None = None  # bytes for what a `simd` loop calls, if that is set apart

    @property
    def limit(self) -> int:
        """Bytes for one OpenMP thread."""
        return self.scratch // self.width if self.lanes_are_threads else self.scratch

    @property
    def simd_copies(self) -> int:
        """How often that limit has to hold what is private to a `simd` loop."""
        return 1 if self.lanes_are_threads else self.width


_PROFILES = (
    DeviceProfile(
        "gcc-nvidia", 128 * KIB, 32, False,
        "GCC, libgomp/plugin/plugin-nvptx.c: nvptx_stacks_size",
        lane_stack=128,  # gcc/config/nvptx/nvptx.opt: msoft-stack-reserve-local
    ),
    DeviceProfile(
        "gcc-amd", 32 * KIB, 64, False,
        "GCC, libgomp/config/gcn/libgomp-gcn.h: DEFAULT_GCN_STACK_SIZE",
    ),
    DeviceProfile(
        "clang-nvidia", 32 * 512 * KIB, 32, True,
        "CUDA C++ Programming Guide, Technical Specifications: local memory per thread",
    ),
    DeviceProfile(
        "clang-amd", (2**13 - 1) * KIB, 64, True,
        "LLVM, llvm/lib/Target/AMDGPU/GCNSubtarget.h: getMaxWaveScratchSize",
    ),
    DeviceProfile(
        "clang-intel", 256 * KIB, 32, True,
        "Intel Graphics Compiler on Arc A770 and B580: 'max permitted PTSS 262144 bytes'",
    ),
)  # fmt: skip
PROFILES = {profile.name: profile for profile in _PROFILES}


def private_limit(options: Options) -> int:
    """The bytes of private memory that one thread may use."""
    if options.private_limit is not None:
        return options.private_limit
    return PROFILES[options.device_profile].limit
