! passes: share-arrays
! expect: untouched
! remark: SA201
! Only the first thread has allocated `work`.
module scratch
  implicit none
  real, allocatable :: work(:)
  !$omp threadprivate(work)
contains
  pure integer function room()
    room = size(work)
  end function
end module

program main
  use scratch
  implicit none
  integer :: a(5000), i
  allocate(work(7))
  do concurrent (i=1:5000)
    a(i) = ubound(work, 1)
  end do
  do concurrent (i=1:5000)
    if (allocated(work)) a(i) = a(i) + 1
  end do
  do concurrent (i=1:5000)
    a(i) = a(i) + room()
  end do
  print *, a(1), a(5000)
end program
