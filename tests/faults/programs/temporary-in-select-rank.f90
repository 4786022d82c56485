! passes: workshare
! options: --min-parallel 0
! expect: shared
! prints: 50 1
program main
  implicit none
  integer :: i, a(50)
  a = [(i, i = 1, 50)]
  call reverse(a)
  print '(i0, 1x, i0)', a(1), a(50)
contains
  subroutine reverse(x)
    integer :: x(..)
    select rank (x)
    rank (1)
      !$omp parallel workshare
      x = x(size(x):1:-1)
      !$omp end parallel workshare
    end select
  end subroutine
end program
