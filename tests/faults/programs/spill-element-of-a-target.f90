! passes: spill-private
! options: --private-limit 256
! expect: applied
! A private array stays a target: gfortran 12 lets no pointer point to an associate name.
program main
  implicit none
  real(8), target :: work(70)
  real(8), pointer :: pairs(:, :)
  real(8) :: total(100)
  integer :: i
  !$omp target teams distribute parallel do private(work, pairs)
  do i = 1, 100
    work = i
    pairs(1:2, 1:35) => work
    pairs(2, :) = 0
    total(i) = sum(work)
  end do
  print *, sum(total)
end program
