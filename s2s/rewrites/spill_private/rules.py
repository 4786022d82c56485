"""The remarks of spill-private."""

from s2s.remarks import Rule

PASS = "spill-private"


SPILLED = Rule(
    "SP101",
    "applied",
    PASS,
    "Private arrays moved to a device buffer",
    "The kernel's private memory was over the device's limit, or an array's size is known only at "
    "run time. The arrays now lie in a device buffer with a slot for each thread. Where the "
    "program leaves the numbers of teams and threads open, they are bounded so that the buffer "
    "stays within S2S_SPILL_MIB (default 1024).",
    "double column(int seed) {\n  double work[1 << 18];  // 2 MiB for each thread\n  ...",
)
UNKNOWN_SIZE = Rule(
    "SP201",
    "missed",
    PASS,
    "An array's size cannot be computed before the launch",
    "The buffer is allocated before the kernel starts, so the size has to follow from values that "
    "exist by then and that the kernel does not change. Pass the largest size as an argument, and "
    "declare the array with that.",
    "!$omp target teams distribute parallel do\ndo i = 1, n\n"
    "  call column(depth(i))  ! declares work(depth)\nend do",
)
SHARED_SLOT = Rule(
    "SP202",
    "missed",
    PASS,
    "Two uses of an array could meet in one slot",
    "A slot belongs to one thread of one team, or to one of its SIMD lanes. With nested "
    "parallelism, tasks or recursion through the array's function, that no longer tells the live "
    "copies apart. Keep one level of parallelism in the kernel, or turn the recursion into a loop.",
    "double walk(int depth) {\n  double work[100000];\n  ... walk(depth - 1) ...",
)
UNBOUNDED = Rule(
    "SP203",
    "missed",
    PASS,
    "The launch cannot be given a buffer",
    "The buffer needs code before and after the kernel, which has to know the device and the most "
    "teams and threads. A clause with side effects cannot be evaluated twice, and a directive that "
    "a macro makes, or that nested #ifs cut off, leaves no place for that code. Compute the "
    "clause's value into a variable first, and write the construct out in one piece.",
    "#pragma omp target teams num_teams(next_count())",
)
IMMOVABLE = Rule(
    "SP204",
    "missed",
    PASS,
    "An array cannot be moved",
    "Its declaration, or a call between the kernel and its function, cannot be rewritten safely. "
    "The remark names the place and the cure.",
    "#define SCRATCH(name) double name[100000]\ndouble column(void) {\n  SCRATCH(work);",
)
OVER_LIMIT = Rule(
    "SP301",
    "warning",
    PASS,
    "A kernel needs more private memory than the device gives a thread",
    "The frames on the kernel's deepest call path do not fit. GCC does not check this: the kernel "
    "ends in an illegal memory access, or overwrites another thread's stack. `s2s memory` shows "
    "the frames, and `s2s rewrite` moves the largest arrays to a buffer. --device-profile and "
    "--private-limit choose the limit.",
    "subroutine column(t)\n  !$omp declare target\n  real(8) :: work(32768)  ! 256 KiB",
)
LANE_OVERFLOW = Rule(
    "SP302",
    "warning",
    PASS,
    "A simd loop calls more than a lane's stack holds",
    "On NVIDIA, GCC gives each lane 128 bytes of stack for all that a `simd` or `loop` construct "
    "calls, and does not check it. Unless the calls are inlined, they write outside that stack. "
    "Link with the option that the remark names, or drop the `simd`. For another compiler, pass "
    "--compiler llvm or its --device-profile.",
    "#pragma omp target teams distribute parallel for simd\n"
    "for (int i = 0; i < n; i++) out[i] = column(i);  // declares double work[400]",
)
TURNED_OFF = Rule(
    "SP401",
    "note",
    PASS,
    "spill-private is turned off here",
    "A comment on or above the kernel's directive turns the pass off for it.",
    "// s2s: off spill-private\n#pragma omp target teams distribute parallel for",
)
NOT_MEASURED = Rule(
    "SP402",
    "note",
    PASS,
    "The kernels of a file were not measured",
    "The file could not be read as a whole, or the kernel is in an arm of #if that is not taken, "
    "so its private memory is not known. Give s2s the build's flags with -I and -D, or with -p. "
    "Only the first place is shown; `s2s memory` lists all.",
    "#ifdef USE_GPU\n#pragma omp target teams distribute parallel for\n#endif",
    once=True,
)
OPEN_SIZE = Rule(
    "SP403",
    "note",
    PASS,
    "The size of a private array is not settled",
    "It depends on an open #if, or on a constant or a type that s2s cannot work out, so the array "
    "stays on the stack although it may not fit. Give s2s the build's flags with -I and -D, or "
    "with -p. Only the first place is shown; `s2s memory` lists all.",
    "#ifndef LEVELS\n#define LEVELS 60\n#endif\ndouble column(int seed) {\n  double work[LEVELS];",
    once=True,
)
