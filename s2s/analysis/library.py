"""What the routines of libc, libm and OpenMP, and Fortran's intrinsics, do."""

from __future__ import annotations

from s2s.analysis.model import FunctionName
from s2s.analysis.model.routines import Event, Routine

__all__ = ["Event", "Routine", "routine"]


def _table(*rows: tuple[str, Routine]) -> dict[str, Routine]:
    return {name: routine for names, routine in rows for name in names.split()}


def _precisions(names: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in ("", "f", "l"))


_MATH = """acos asin atan atan2 cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 exp10 expm1
log log10 log1p log2 logb ilogb ldexp scalbn scalbln cbrt fabs hypot pow sqrt erf erfc lgamma
tgamma ceil floor nearbyint rint lrint llrint round lround llround trunc fmod remainder copysign
nextafter fdim fmax fmin fma j0 j1 jn y0 y1 yn cabs carg cimag creal conj cproj cexp clog cpow
csqrt csin ccos ctan casin cacos catan csinh ccosh ctanh inf huge_val nan signbit isnan isinf"""

_C = _table(
    (_precisions(_MATH), Routine()),
    ("abs labs llabs div ldiv isfinite isinf_sign isnormal fpclassify isgreater isless", Routine()),
    ("isgreaterequal islessequal isunordered complex expect constant_p prefetch", Routine()),
    ("popcount popcountl popcountll clz clzl clzll ctz ctzl ctzll ffs unreachable", Routine()),
    ("bswap16 bswap32 bswap64 toupper tolower isalpha isdigit isspace isalnum", Routine()),
    (_precisions("frexp modf remquo sincos") + " rand_r erand48", Routine("w")),
    ("strlen strnlen strcmp strncmp strcasecmp memcmp atoi atol atoll atof", Routine("r")),
    ("strchr strrchr strstr memchr", Routine("r", result="first")),
    ("assume_aligned", Routine(result="first")),
    ("strtol strtoul strtoll strtoull strtod strtof strtold", Routine("rp-")),
    ("strcpy strncpy strcat strncat", Routine("wr", result="first")),
    ("sprintf snprintf vsprintf vsnprintf", Routine("wr")),
    ("va_start c23_va_start va_end va_copy", Routine()),
    ("qsort", Routine("c-", works=True, compares=True)),
    ("sscanf", Routine("rrw")),
    ("memset bzero", Routine("w-", result="first", works=True)),
    ("memcpy memmove", Routine("cr-", result="first", works=True)),
    ("malloc aligned_alloc memalign", Routine("-", ("allocate",), "new", is_blank=True)),
    ("calloc valloc _mm_malloc", Routine("-", ("allocate",), "new")),
    ("alloca", Routine(result="new")),
    ("strdup strndup", Routine("r", ("allocate",), "new")),
    ("realloc", Routine("f-", ("allocate",), "resized")),
    ("posix_memalign", Routine("n-", ("allocate",))),
    ("free _mm_free", Routine("f", ("allocate",))),
    ("printf vprintf puts putchar perror remove", Routine("r", ("io",))),
    ("fprintf vfprintf", Routine("-r", ("io",))),
    ("fputs", Routine("r-", ("io",))),
    ("fwrite", Routine("r-", ("io",), works=True)),
    ("fread", Routine("c-", ("io",), works=True)),
    ("fgets", Routine("w-", ("io",), "first")),
    ("scanf", Routine("rw", ("io",))),
    ("fscanf", Routine("-rw", ("io",))),
    ("fopen tmpfile", Routine("r", ("io",), "new")),
    ("getenv strerror __errno_location __ctype_b_loc", Routine("r", ("io",), "anywhere")),
    ("fclose fflush fputc putc fgetc getc getchar feof ferror fseek ftell", Routine("-", ("io",))),
    ("rewind rand srand random srandom drand48 srand48 lrand48", Routine("-", ("io",))),
    ("sleep usleep nanosleep", Routine("w", ("io",), works=True)),
    ("clock time gettimeofday clock_gettime", Routine("w", ("timer",))),
    ("timespec_get getrusage times", Routine("w", ("timer",))),
    ("exit _Exit _exit quick_exit abort trap __assert_fail", Routine("-", ("stop",))),
)

_OPENMP = _table(
    ("get_wtime get_wtick", Routine("-", ("timer",))),
    ("get_num_procs get_num_devices get_initial_device get_default_device", Routine()),
    ("get_thread_num get_num_threads get_max_threads get_team_num", Routine("-", ("query",))),
    ("get_num_teams get_max_teams get_thread_limit get_level in_final", Routine("-", ("query",))),
    ("get_teams_thread_limit get_active_level get_team_size get_dynamic", Routine("-", ("query",))),
    ("get_ancestor_thread_num get_max_active_levels get_nested", Routine("-", ("query",))),
    ("in_parallel is_initial_device get_device_num get_proc_bind", Routine("-", ("query",))),
    ("set_num_threads set_default_device set_dynamic set_nested", Routine("-", ("setting",))),
    ("set_schedule set_max_active_levels set_num_teams", Routine("-", ("setting",))),
    ("set_teams_thread_limit set_default_allocator", Routine("-", ("setting",))),
    ("init_lock destroy_lock set_lock unset_lock test_lock", Routine("w", ("synchronise",))),
    ("init_nest_lock destroy_nest_lock set_nest_lock", Routine("w", ("synchronise",))),
    ("unset_nest_lock test_nest_lock fulfill_event", Routine("w", ("synchronise",))),
    ("alloc aligned_alloc calloc aligned_calloc", Routine("-", ("allocate",), "new")),
    ("free", Routine("f-", ("allocate",))),
    ("target_alloc", Routine("-", ("device", "allocate"), "new")),
    ("target_free", Routine("f-", ("device", "unmap", "allocate"))),
    ("target_is_present target_is_accessible", Routine("r-", ("device",))),
    ("get_mapped_ptr", Routine("a-", ("device",), "anywhere")),
    ("target_memcpy target_memcpy_rect", Routine("cr", ("device",), works=True)),
    ("target_associate_ptr", Routine("a", ("device",))),
    ("target_disassociate_ptr", Routine("a", ("device", "unmap"))),
)

_FORTRAN = _table(
    ("allocate", Routine("n", ("allocate",))),
    ("deallocate", Routine("f", ("allocate",))),
    ("move_alloc", Routine("f", ("allocate",))),
    ("nullify", Routine("p")),
    ("c_f_pointer c_f_procpointer", Routine("rpr")),
    ("c_associated c_sizeof", Routine("r")),
    ("c_loc loc c_funloc", Routine("a", result="anywhere")),
    ("read", Routine("w", ("io",), works=True)),
    ("write print", Routine("r", ("io",))),
    ("open close flush rewind backspace endfile wait", Routine("r", ("io",))),
    ("inquire get_command get_command_argument get_environment_variable", Routine("w", ("io",))),
    ("random_number random_seed random_init rand srand irand", Routine("w", ("io",))),
    ("cpu_time system_clock date_and_time etime dtime second sleep", Routine("w", ("timer",))),
    ("sum product maxval minval maxloc minloc findloc count any all", Routine("r", works=True)),
    ("dot_product matmul norm2 transpose reshape cshift eoshift pack", Routine("r", works=True)),
    ("mvbits", Routine("w")),
    ("abort exit", Routine("r", ("stop",))),
)


def routine(name: FunctionName, is_subroutine: bool = False) -> Routine | None:
    if name.routine:
        return name.routine
    if name.name.startswith("omp_"):
        return _OPENMP.get(name.name.removeprefix("omp_"))
    if name.name.startswith("c_") and name.key != name.name:  # of iso_c_binding
        return _FORTRAN.get(name.name)
    if not name.key:  # every other intrinsic function only reads its arguments
        return _FORTRAN.get(name.name, None if is_subroutine else Routine("r"))
    return _C.get(name.key.removeprefix("__builtin_"))
