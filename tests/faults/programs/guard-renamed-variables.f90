! The guard has to call each variable what the region's scope calls it.
! passes: offload-guard
! expect: applied
module state
  implicit none
  real(8) :: flux(40) = 1, source(40) = 2
  real(8), allocatable :: t(:, :)
end module

program main
  use state, only: f => flux, flux => source, temperature => t
  implicit none
  integer :: i
  allocate(temperature(3, 40), source=1d0)
  call upload()
  !$omp target teams distribute parallel do
  do i = 1, 40
    f(i) = f(i) + 1
  end do
  call download()
  !$omp target teams distribute parallel do
  do i = 1, 40
    temperature(:, i) = temperature(:, i) + f(i)*flux(i)
  end do
  print *, sum(f), sum(temperature)
contains
  subroutine upload()
    !$omp target enter data map(to: f)
  end subroutine
  subroutine download()
    !$omp target exit data map(from: f)
  end subroutine
end program
