"""The remarks of the workshare pass."""

from s2s.remarks import Rule
from s2s.rewrites.array_code import rules as verdicts

PASS = "workshare"

SHARED = Rule(
    "WS101",
    "applied",
    PASS,
    "An array statement is shared by the team",
    "The statement became loops under `!$omp do`. The message says whether it needed a "
    "temporary or a test at run time, which is where to look if it is slower than expected.",
    "!$omp parallel workshare\na = b + s*c\n!$omp end parallel workshare",
)
ONE_UNIT = Rule(
    "WS102",
    "applied",
    PASS,
    "An array statement is one unit of work",
    "The standard gives `atomic`, `critical` and nested `parallel` constructs to one "
    "thread, and a few values have no work to share. One thread runs it.",
    "!$omp workshare\n!$omp critical\nc = c + a\n!$omp end critical\n!$omp end workshare",
)
OFFLOADED = Rule(
    "WS103",
    "applied",
    PASS,
    "An array statement is spread over the device",
    "The statement became a `target teams distribute parallel do` kernel. Statements "
    "that depend on each other are separate kernels in one data region.",
    "!$omp target teams workdistribute\na = b + s*c\n!$omp end target teams workdistribute",
)
UNANALYSED = Rule(
    "WS201",
    "missed",
    PASS,
    "A statement cannot be analysed",
    "A name or macro in it has no known meaning, so it keeps a workshare construct of "
    "its own and the compiler treats it as before. Show s2s the module or include file with `-I`, "
    "settle macros with `-D` and `-U`, or run s2s on the preprocessor's output. With "
    "`--unanalysed single` one thread runs it instead.",
    "use not_in_the_tree, only: a\n!$omp workshare\na = 0\n!$omp end workshare",
)
ON_ONE_THREAD = Rule(
    "WS202",
    "missed",
    PASS,
    "An array statement runs on one thread",
    "Its value cannot be computed element by element, or doing so could be observed: "
    "it calls an impure or array-valued function, `pack`, or a defined assignment. One thread "
    "runs it. Make the function `elemental`, or write the loop out.",
    "!$omp workshare\nkept = pack(a, a > 0)\n!$omp end workshare",
)
UNCLEAR_STRUCTURE = Rule(
    "WS203",
    "missed",
    PASS,
    "A construct stays as it is",
    "Its parts cannot be separated safely: it holds a directive that it may not, a "
    "statement begins and ends under different `#if` arms, or it assigns a private variable. The "
    "message names the line to change.",
    "!$omp workshare\na = 0\n!$omp barrier\n!$omp end workshare",
)
NOT_ON_DEVICE = Rule(
    "WS204",
    "missed",
    PASS,
    "Array syntax in a target region is not spread over the device",
    "The region cannot be split into kernels without changing what a clause or a "
    "statement means, so one team runs its workshare, and `workdistribute` stays as it is. The "
    "message names the obstacle; moving that out of the region cures it.",
    "!$omp target\ncall prepare(a)\n!$omp parallel workshare\na = 2*a\n"
    "!$omp end parallel workshare\n!$omp end target",
)
MISCOMPILED = Rule(
    "WS301",
    "warning",
    PASS,
    "gfortran miscompiles a statement as written",
    "Inside `workshare`, gfortran turns the statement into a shared loop although its "
    "iterations depend on each other, or lets one thread change the target while another still "
    "reads it, as in `a = a - sum(a)`. A build of the original with OpenMP can then give wrong "
    "numbers. Once s2s has lowered the statement, it is right.",
    "!$omp workshare\na(2:n) = a(1:n-1)\n!$omp end workshare",
)
PRIVATE_TARGET = Rule(
    "WS302",
    "warning",
    PASS,
    "A workshare construct assigns a private variable",
    "Each thread has its own copy, and gets only a share of the values. The program "
    "may still work, if it always runs on one thread or the compiler divides all statements "
    "alike, so the construct stays byte for byte. Make the variable shared, or drop the "
    "directives.",
    "subroutine f(n)\n  real :: work(n)\n  !$omp parallel workshare private(work)\n  work = 0\n"
    "  !$omp end parallel workshare",
)
CONTROL_FLOW = Rule(
    "WS303",
    "warning",
    PASS,
    "A workshare construct holds control flow",
    "The standard allows only assignments, WHERE, FORALL, `atomic`, `critical` and "
    "`parallel` in it, and compilers reject the rest. s2s gives the statement to one thread. Move "
    "the IF or DO outside the construct to have its contents shared.",
    "!$omp workshare\nif (n > 0) a = 0\n!$omp end workshare",
)
TURNED_OFF = Rule(
    "WS401",
    "note",
    PASS,
    "A comment turns the pass off for a construct",
    "The construct stays as it is.",
    "! s2s: off workshare\n!$omp workshare\na = 0\n!$omp end workshare",
)
STAYS_ON_HOST = Rule(
    "WS402",
    "note",
    PASS,
    "`--offload` leaves a construct on the host",
    "Its data cannot be mapped safely, or it needs something that a device lacks. It "
    "is lowered for the host as usual.",
    "!$omp parallel workshare\nkept = pack(a, a > 0)\n!$omp end parallel workshare",
)

FOR_VERDICT = {
    verdicts.SHARED: SHARED,
    verdicts.ONE_UNIT: ONE_UNIT,
    verdicts.OFFLOADED: OFFLOADED,
    verdicts.UNANALYSED: UNANALYSED,
    verdicts.ON_ONE_THREAD: ON_ONE_THREAD,
    verdicts.UNCLEAR_STRUCTURE: UNCLEAR_STRUCTURE,
    verdicts.PRIVATE_TARGET: PRIVATE_TARGET,
    verdicts.CONTROL_FLOW: CONTROL_FLOW,
    verdicts.STAYS_ON_HOST: STAYS_ON_HOST,
}
