! passes: share-arrays
! expect: untouched
! remark: SA201
! gfortran 12 keeps the length of `tag` in one static variable for each call.
module tags
  implicit none
contains
  pure function tag(i)
    integer, intent(in) :: i
    character(:), allocatable :: tag
    tag = repeat('x', mod(i, 7) + 1)
  end function
  elemental integer function width(i)
    integer, intent(in) :: i
    width = len(tag(i)//'a')
  end function
end module

program main
  use tags
  implicit none
  integer :: k(6000), w(6000), i
  do concurrent (i=1:6000)
    k(i) = len_trim(tag(i))
  end do
  w = width(k)
  print *, sum(k), sum(w)
  forall (i=1:6000) w(i) = len_trim(tag(i))
  print *, sum(w)
end program
