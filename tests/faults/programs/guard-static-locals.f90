! passes: offload-guard
! expect: applied
! flags: -fno-automatic
! launches: 0
! Bounds that come from a callee's shape, beside variables named like the intrinsics for shapes.
module m
contains
  subroutine scale(v)
    !$omp declare target
    real :: v(:)
    integer :: k
    do k = lbound(v, 1), ubound(v, 1)
      v(k) = 2 * v(k)
    end do
  end subroutine
  subroutine columns(a, size, max)
    real :: a(:, :)
    integer :: size, max, j, ubound
    ubound = 1
    !$omp target teams distribute parallel do map(a) num_teams(ubound) thread_limit(ubound)
    do j = 1, size
      call scale(a(2:max, j))
    end do
  end subroutine
end module
program main
  use m
  real :: a(4, 3) = 1
  call columns(a, 3, 4)
  print '(f5.1)', sum(a)
end program
