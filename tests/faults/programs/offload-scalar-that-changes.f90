! passes: workshare
! expect: correct
! options: --offload --min-compute 0
! A scalar that is only read changes under another name, or is absent.
module absent
  implicit none
contains
  subroutine clip(a, floor)
    real(8) :: a(:)
    real(8), optional :: floor
    !$omp parallel workshare
    a = a + merge(1, 2, present(floor))
    !$omp end parallel workshare
  end subroutine
end module

program main
  use absent
  implicit none
  real(8), target :: pool(10)
  real(8), pointer :: part(:), one
  real(8) :: b(10), t, row(4), last
  equivalence (row(4), last)
  pool = 1; b = 2; t = 1; row = 1
  part => pool; one => pool(3)
  !$omp parallel workshare
  part = 5
  b = b*one
  !$omp end parallel workshare
  !$omp parallel workshare
  row = 3
  b = b*last
  !$omp end parallel workshare
  associate (dt => t)
    !$omp parallel workshare
    dt = sum(row)
    b = b*t
    !$omp end parallel workshare
  end associate
  call clip(b)
  call clip(b, 400d0)
  print *, b
end program
