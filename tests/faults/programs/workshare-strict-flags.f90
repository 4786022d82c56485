! passes: workshare
! expect: applied
! flags: -Wall -Wconversion -Werror -fdefault-integer-8
! Strides that leave a remainder, an index that only FORALL uses, and
! intrinsics that the program's variables hide.
program main
  implicit none
  integer, parameter :: n = 100
  real :: a(n), b(n,7)
  real, allocatable :: c(:)
  integer :: size, allocated, min, mod, i
  a = 1; b = 2; size = 3; allocated = 4; min = 5; mod = 6
  !$omp parallel workshare
  a(1:n:3) = b(n:1:-3,2)
  b(2:,:) = b(:n-1,:) + 1
  forall (i = 1:7) b(i,i) = 0
  a(2::7) = real(size + min + mod)
  !$omp end parallel workshare
  !$omp parallel workshare
  c = [1.0, 2.0]
  !$omp end parallel workshare
  print *, sum(a), sum(b), c, allocated
end program
