! passes: hoist-shared
! expect: untouched
! remark: missed
! The kernel cannot declare an array of either size.
module columns
  implicit none
contains
  real(8) function column(n)
    !$omp declare target
    integer, intent(in) :: n
#ifdef SMALL
    real(8) :: work(50)
#else
    real(8) :: work(90)
#endif
    integer :: k
    !$omp parallel do
    do k = 1, size(work)
      work(k) = n
    end do
    column = sum(work)
  end function
end module

program p
  use columns
  implicit none
  real(8) :: a(20)
  integer :: i
  !$omp target teams distribute map(from: a)
  do i = 1, 20
    a(i) = column(30)
  end do
  print *, sum(a)
end program
