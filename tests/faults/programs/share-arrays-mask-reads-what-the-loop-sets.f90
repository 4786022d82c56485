! passes: share-arrays
! expect: untouched
! remark: SA201
! A mask sees the values from before the loop, also through a function or another name.
program main
  implicit none
  integer :: a(5000), i
  do i = 1, 5000
    a(i) = 3
  end do
  do concurrent (i=2:5000, left(i) > 2)
    a(i) = a(i) - 1
  end do
  associate (old => a)
    do concurrent (i=2:5000, old(i-1) > 1)
      a(i) = a(i) - 1
    end do
  end associate
  print *, a(1:3), a(5000)
contains
  pure integer function left(i)
    integer, intent(in) :: i
    left = a(i-1)
  end function
end program
