! passes: workshare
! options: --offload --min-compute 0
! expect: correct
! launches: 1
! A pointer component may view another component, which cannot then be mapped beside it.
program pointer_to_sibling
  implicit none
  type state
    real(8), allocatable :: old(:)
    real(8), pointer :: current(:)
  end type
  type(state), target :: s
  real(8) :: rate(8)
  integer :: i
  allocate (s%old(10), s%current(10))
  s%old = [(i * i, i = 1, 10)]
  s%current = 1
  call differ(s, rate)
  print *, nint(rate)
  s%current => s%old
  call differ(s, rate)
  print *, nint(rate)
contains
  subroutine differ(s, rate)
    type(state), intent(in) :: s
    real(8), intent(out) :: rate(8)
    !$omp parallel workshare
    rate = s%current(3:10) - s%old(1:8)
    !$omp end parallel workshare
  end subroutine
end program
