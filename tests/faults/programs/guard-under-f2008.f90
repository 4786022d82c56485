! passes: workshare,offload-guard
! options: --offload --min-compute 50
! expect: applied
! flags: -std=f2008 -O2 -Wall -Wextra -Werror
! launches: 3
module work
  implicit none
  type grid
    real :: step = 2
  end type
contains
  subroutine scale(a, n, g, extra, fixed)
    real, intent(inout) :: a(:, :)
    integer, intent(in) :: n
    type(grid), intent(in) :: g
    real, intent(in), optional :: extra(:)
    real, intent(in) :: fixed(*)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: a) map(to: g, extra, fixed(1:n))
    do i = 1, n
      a(i, 1) = g%step*a(i, 1) + fixed(i)
      if (present(extra)) a(i, 2) = extra(i)
    end do
  end subroutine
end module

program main
  use work
  implicit none
  real, allocatable, target :: a(:, :)
  real, pointer :: p(:, :), q(:, :)
  real :: ones(100)
  type(grid) :: g
  allocate(a(100, 2), source=1.0)
  ones = 1
  call scale(a, 3, g, fixed=ones)
  call scale(a, 100, g, ones, ones)
  !$omp target data map(tofrom: a)
  call scale(a, 3, g, fixed=ones)
  !$omp end target data
  p => a(:, 1:1)
  q => a(:, 2:2)
  !$omp parallel workshare
  p = p + 2*q
  !$omp end parallel workshare
  print *, sum(a)
end program
