! Outside the loop, the arrays that a block imports have no name.
! passes: keep-resident
! expect: correct
module state
  implicit none
  real :: u(500) = 1
end module

program main
  implicit none
  integer :: step, i
  do step = 1, 4
    block
      use state, only: u
      !$omp target teams distribute parallel do
      do i = 1, 500
        u(i) = u(i) + 1
      end do
    end block
  end do
  block
    use state, only: u
    print *, sum(u)
  end block
end program
