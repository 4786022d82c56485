! passes: workshare
! expect: shared
! The end that a section leaves out is asked for in the kind of the end that it gives.
program main
  implicit none
  integer(8) :: first, step
  real(8), allocatable :: history(:,:)
  first = 5000000000_8
  allocate(history(3, first:first+9))
  do step = first, first + 9
    history(:,step) = step - first
  end do
  !$omp parallel workshare
  history(2:3,first+1:) = history(1:2,:first+8)
  !$omp end parallel workshare
  print '(3f5.1)', history
end program main
