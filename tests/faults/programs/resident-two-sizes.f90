! passes: keep-resident
! expect: applied
! has: target data map\(to: f\) if\(size\(f\) == n\)\n
! `a` cannot have both n and n + 2 elements, and a test of that would keep `f` off the device too.
module sweeps
  implicit none
contains
  subroutine sweep(n, a, b, f)
    integer, intent(in) :: n
    real(8), intent(in) :: a(0:n + 1), f(n)
    real(8), intent(inout) :: b(0:n + 1)
    integer :: i
    !$omp target teams distribute parallel do map(to: a, f) map(tofrom: b(1:n))
    do i = 1, n
      b(i) = a(i - 1) + a(i + 1) + f(i)
    end do
  end subroutine
end module

program main
  use sweeps
  implicit none
  real(8), allocatable :: a(:), b(:), f(:)
  integer :: n, t
  n = 1000
  allocate (a(0:n + 1), b(0:n + 1), f(n), source=1d0)
  do t = 1, 4
    call sweep(n, a, b, f)
    call sweep(n, b, a, f)
  end do
  print *, sum(a)
end program
