! passes: workshare
! options: --offload --min-compute 0
! expect: correct
! launches: 2
! prints: 10 70 36 42
! Views with gaps stay on the host, though gfortran 12 calls them contiguous.
program scattered_views
  implicit none
  type point
    real(8) :: x, y
  end type
  type(point), target :: points(10)
  real(8), target :: grid(4, 6), other(4, 6)
  real(8), pointer :: view(:)
  points = point(1, 2)
  grid = 1
  other = 1
  view => points%y
  call raise()
  view => other(:, 2)
  call raise()
  associate (row => grid(2, :), column => other(2:3, 1))
    !$omp parallel workshare
    row = row * 3
    !$omp end parallel workshare
    !$omp parallel workshare
    column = column - 1
    !$omp end parallel workshare
  end associate
  print *, nint([sum(points%x), sum(points%y), sum(grid), sum(other)])
contains
  subroutine raise()
    !$omp parallel workshare
    view = view + 5
    !$omp end parallel workshare
  end subroutine
end program
