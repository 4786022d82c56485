! The guard has to call each variable what the region's scope calls it.
! passes: offload-guard
! expect: applied
module state
  implicit none
  real(8) :: flux(40) = 1, source(40) = 2
  real(8), allocatable :: t(:, :)
end module

subroutine step()
  use state, only: f => flux, flux => source, temperature => t
  implicit none
  integer :: i
  !$omp target teams distribute parallel do
  do i = 1, 40
    f(i) = f(i) + 1
  end do
  !$omp target teams distribute parallel do
  do i = 1, 40
    temperature(:, i) = temperature(:, i) + f(i)*flux(i)
  end do
end subroutine

program main
  use state
  implicit none
  allocate(t(3, 40), source=1d0)
  call step()
  !$omp target data map(flux)
  call step()
  !$omp end target data
  print *, sum(flux), sum(t)
end program
