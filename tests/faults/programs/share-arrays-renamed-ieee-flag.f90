! passes: share-arrays
! expect: untouched
! remark: SA403
! Only the thread that divides by zero would get the flag.
program main
  use, intrinsic :: ieee_exceptions, only: get_flag => ieee_get_flag, ieee_divide_by_zero
  implicit none
  real :: a(6000)
  logical :: is_raised
  integer :: i
  do i = 1, 6000
    a(i) = 6000 - i
  end do
  a = 1/a
  call get_flag(ieee_divide_by_zero, is_raised)
  print *, is_raised, a(5999)
end program
