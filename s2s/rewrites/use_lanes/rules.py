"""The remarks of use-lanes."""

from s2s.remarks import Rule

PASS = "use-lanes"

_KERNEL = "#pragma omp target teams distribute parallel for"
_LOOP = "for (int i = 0; i < n; i++)"

WIDENED = Rule(
    "UL101",
    "applied",
    PASS,
    "The loop runs on more of the GPU",
    "It gets `simd`, without which GCC uses one lane of 32, or the `teams distribute` or "
    "`parallel` that it lacked. A sum of real numbers may round differently.",
    f"#pragma omp target parallel for\n{_LOOP} y[i] *= 2;",
)
BODY = Rule(
    "UL201",
    "missed",
    PASS,
    "The loop does something that lanes cannot",
    "It synchronises, asks for its thread's number, does input or output, allocates, may stop, or "
    "calls a function whose source is not in sight. For the last, give s2s the folder that holds "
    "the function.",
    f"{_KERNEL}\n{_LOOP} y[i] = omp_get_thread_num();",
)
ORDER = Rule(
    "UL202",
    "missed",
    PASS,
    "The iterations may depend on each other",
    "A loop that may have one thread, or whose schedule keeps iterations together, may count on "
    "their order. So may a loop without a directive. s2s then needs a proof that they are "
    "independent. If they are, add `simd` yourself.",
    f"{_KERNEL} if(n > 100)\n{_LOOP} y[row[i]] += x[i];",
)
VARIABLE = Rule(
    "UL203",
    "missed",
    PASS,
    "Lanes would share a variable that the loop sets",
    "The lanes of a thread share all that `private` or `reduction` does not list. s2s lists a "
    "scalar itself if each iteration sets it before reading it, and nothing reads it afterwards.",
    f"{_KERNEL} firstprivate(s)\n{_LOOP} y[i] = s += x[i];",
)
CLAUSE = Rule(
    "UL204",
    "missed",
    PASS,
    "A clause stands in the way",
    "Examples are `ordered`, `lastprivate`, `linear`, a schedule with chunks, and a reduction of "
    "an array or with an operator of your own.",
    f"{_KERNEL} lastprivate(s)\n{_LOOP} s = x[i];",
)
MEMORY = Rule(
    "UL205",
    "missed",
    PASS,
    "A lane has too little memory",
    "Under GCC on NVIDIA, what a `simd` loop calls has 128 bytes of stack, which `sin` and `cos` "
    "overflow. The remark names the flag that raises the limit. Large private arrays also keep a "
    "loop as it is, since each lane would need a copy. Without --compiler gcc small ones do too, "
    "since LLVM can let lanes share them.",
    f"{_KERNEL}\n{_LOOP} {{\n  double row[1000];\n  fill(row, 1000);\n  y[i] = row[first];\n}}",
)
TEXT = Rule(
    "UL206",
    "missed",
    PASS,
    "The loop's text stands in the way",
    "It depends on the preprocessor, was not understood, or has a bound that only the device may "
    "be able to read. Settle the conditionals with -D, -U or -p, and write the directive out if a "
    "macro makes it.",
    f"{_KERNEL}\n{_LOOP} {{\n#ifdef SCALE\n  y[i] *= s;\n#endif\n}}",
)
TURNED_OFF = Rule(
    "UL401",
    "note",
    PASS,
    "The pass is turned off for this loop",
    "A comment `s2s: off` on or just above its directive, or its kernel's, leaves it as it is.",
    f"// s2s: off use-lanes\n{_KERNEL}\n{_LOOP} y[i] = 0;",
)
NOT_NEEDED = Rule(
    "UL402",
    "note",
    PASS,
    "There is nothing to add",
    "The loop has `simd` or `loop` already, or `--compiler llvm` is given, under which threads "
    "are lanes. A loop without a directive also stays as it is unless `simd` is proven "
    "safe, and likely to help.",
    f"{_KERNEL} simd\n{_LOOP} y[i] = 0;",
)
