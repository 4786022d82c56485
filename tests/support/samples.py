"""Small sources for the tests of the driver and the command line."""

FILL = """\
subroutine fill(a, n)
  implicit none
  integer :: n
  real :: a(n)
  !$omp parallel workshare
  a = 1.0
  !$omp end parallel workshare
end subroutine
"""

PLAIN = "subroutine plain()\nend subroutine\n"

UNCLOSED = FILL.replace("  !$omp end parallel workshare\n", "")

# gfortran miscompiles this as written, so `s2s check` warns.
SHIFT = FILL.replace("a = 1.0", "a(2:n) = a(1:n-1)").replace("fill", "shift")

FIELDS = "module fields\n  real :: a(100, 100)\nend module\n"

USER = """\
subroutine user()
  use fields
  implicit none
  !$omp parallel workshare
  a = 1.0
  !$omp end parallel workshare
end subroutine
"""

TRANSFER = """\
#include <stdlib.h>
void start(double *restrict a, double *restrict b, int n) {
  for (int i = 0; i < n; i++) a[i] = i;
  for (int i = 0; i < n; i++) b[i] = 2 * i;
#pragma omp target enter data map(to: a[0:n], b[0:n])
}
"""

# A home for the manual's examples, which share their names.
IN_SUBROUTINE = """\
subroutine example(a, b, c, s, kept, n)
integer :: n
real :: a(n), b(n), c(n), s
real, allocatable :: kept(:)
{}
end
"""
