"""What split-transfers tells the user."""

from s2s.remarks import Rule

PASS = "split-transfers"

OVERLAPPED = Rule(
    "ST101",
    "applied",
    PASS,
    "A copy to the device now overlaps host work",
    "The copy is issued just after the last statement that may change the item, and waited for "
    "just before the first that may write or free it, use it on the device, synchronise or leave "
    "the block. The remark names the lines in between.",
    """\
fill(a, n);
fill(b, n);  // a is copied while this runs
#pragma omp target enter data map(to: a[0:n], b[0:n])""",
)

NO_WORK = Rule(
    "ST201",
    "missed",
    PASS,
    "No host work can overlap the copy",
    "Between the statements that the copy cannot pass there is no loop, array statement or call "
    "that holds one. The remark names those statements. If one only may touch the item, `restrict` "
    "or a separate allocation shows that it does not; if it calls a routine whose source is not in "
    "sight, give s2s that source too.",
    """\
void step(double *a, double *b, int n) {  // declare both `restrict`
#pragma omp target enter data map(to: a[0:n])
  for (int i = 0; i < n; i++) b[i] = 0;   // may write a""",
)

ASYNCHRONOUS = Rule(
    "ST202",
    "missed",
    PASS,
    "The transfer is already asynchronous",
    "A directive with `nowait` or `depend` is ordered by its author, or by an earlier run of s2s.",
    "#pragma omp target update to(a[0:n]) nowait depend(out: a[0])",
)

NOTHING_TO_HIDE = Rule(
    "ST203",
    "note",
    PASS,
    "The directive copies little or nothing",
    "Its items are only allocated, are on the device already, or are known to be smaller than "
    "32 KiB. Starting such a copy in the background takes longer than making it.",
    "#pragma omp target enter data map(alloc: work[0:n]) map(to: weights[0:8])",
)

FIXED_DIRECTIVE = Rule(
    "ST204",
    "missed",
    PASS,
    "The directive cannot be moved or repeated",
    "A split repeats the directive's items and its `if` and `device` expressions at other places. "
    "That needs a directive that is written out on lines of its own, with clauses that s2s knows "
    "and expressions without side effects. The remark says what to change.",
    """\
#pragma omp target enter data map(to: a[0:n]) device(next++)  // compute it beforehand""",
)

OTHER_FORM = Rule(
    "ST205",
    "missed",
    PASS,
    "This form of output cannot express the split",
    "Portable output and that for `--compiler gcc` each have a few limits, which come from the "
    "compilers. The remark names the limit; the other form usually does not have it.",
    """\
#pragma omp target update to(m[0:n][1:2])  // has gaps, so only portable output splits it""",
)

NOT_COMPILED = Rule(
    "ST206",
    "missed",
    PASS,
    "The directive is not compiled with these macros",
    "s2s reads C as the preprocessor leaves it. Name the macros of the build with -D, or its "
    "compile_commands.json with -p.",
    """\
#ifdef USE_GPU
#pragma omp target enter data map(to: a[0:n])
#endif""",
)

GCC_GAINS_NOTHING = Rule(
    "ST401",
    "note",
    PASS,
    "GCC runs portable output without overlap",
    "Outside a parallel region GCC carries out a `nowait` transfer at once. The program is correct "
    "and as fast as before. `--compiler gcc` copies on a helper thread instead.",
    "s2s rewrite src --compiler gcc",
    once=True,
)

TURNED_OFF = Rule(
    "ST402",
    "note",
    PASS,
    "A comment turns the pass off here",
    "The comment `s2s: off` or `s2s: off split-transfers` stands on or just above the directive.",
    """\
// s2s: off split-transfers
#pragma omp target enter data map(to: a[0:n])""",
)
