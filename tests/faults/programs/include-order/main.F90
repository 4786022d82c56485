! passes: workshare
! expect: shared
! options: -I src/common
! flags: -I{tree}/common
program order
  implicit none
  real :: a(5000)
#include "lib/fields.h"
  a = 1
  b = 2
  !$omp parallel workshare
  a = a + b
  !$omp end parallel workshare
  print *, nint(sum(a))
end program
