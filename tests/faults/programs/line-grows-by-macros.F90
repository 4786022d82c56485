! passes: workshare
! expect: shared
! The subscripts fill each new line, and the compiler measures it with the macros expanded.
#define HALF 0.50000000000000000d0
#define W (HALF*HALF)
program main
  implicit none
  real(kind(1d0)), allocatable :: a(:,:), b(:,:)
  call fill
  !$omp parallel workshare
  a(:,:) = W*a + HALF*a*b - b*b + HALF*b + a*a
  !$omp end parallel workshare
  print '(f14.2)', sum(a)
contains
  subroutine fill
    integer :: i
    a = reshape([(mod(7*i, 13), i = 1, 1600)], [40, 40])
    b = transpose(a)
  end subroutine
end program
