! passes: keep-resident
! expect: correct
! gfortran's kernel maps all that `report` shares, of which a region would hold a part.
program main
  implicit none
  real(8) :: u(1000)
  integer :: i, t
  u = 1
  do t = 1, 5
    !$omp target teams distribute parallel do map(tofrom: u)
    do i = 1, 1000
      u(i) = u(i) + i
    end do
  end do
  call report()
contains
  subroutine report()
    print *, sum(u)
  end subroutine
end program
