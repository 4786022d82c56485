! What a block inside the region imports is out of sight at the guard.
! passes: offload-guard
! expect: applied
module sizes
  implicit none
  integer, parameter :: species = 7
end module

program main
  implicit none
  real :: a(30)
  integer :: i, k
  a = 1
  !$omp target teams distribute parallel do
  do i = 1, 30
    block
      use sizes
      do k = 1, species
        a(i) = a(i) + k
      end do
    end block
  end do
  print *, sum(a)
end program
