! passes: spill-private
! expect: correct
! remark: missed
! The arms declare different kinds, and the buffer has to have one of them.
module columns
  implicit none
contains
  real(8) function column(n)
    !$omp declare target
    integer, intent(in) :: n
#ifdef SINGLE
    real(4) :: work(n)
#else
    real(8) :: work(n)
#endif
    work = 0.1d0
    column = sum(work)
  end function
end module

program p
  use columns
  implicit none
  real(8) :: a(20)
  integer :: i
  !$omp target teams distribute parallel do map(from: a)
  do i = 1, 20
    a(i) = column(30)
  end do
  print *, sum(a)
end program
