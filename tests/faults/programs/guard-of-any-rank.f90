! passes: workshare,offload-guard
! options: --offload --min-compute 50
! expect: applied
! has: use s2s_offload,
program main
  implicit none
  real :: a(2, 2, 2, 2, 2, 2, 2, 2), b(2, 2, 2, 2, 2, 2, 2, 2), c(9, 1, 1, 1, 1, 1, 1, 1)
  b = 1
  !$omp parallel workshare
  a = b + 1
  !$omp end parallel workshare
  call fill(c)
  print *, sum(a), sum(c)
contains
  subroutine fill(x)
    real :: x(9, 1, 1, 1, 1, 1, 1, 1)
    integer :: i
    !$omp target teams distribute parallel do map(from: x)
    do i = 1, 9
      x(i, 1, 1, 1, 1, 1, 1, 1) = i
    end do
  end subroutine
end program
