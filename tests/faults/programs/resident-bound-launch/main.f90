! passes: keep-resident
! expect: applied
program main
  use solver
  type(heat) :: h
  integer :: it
  allocate(h%u(1000), source=1d0)
  do it = 1, 9
    call h%step()
    if (it == 4) call h%reset(7)
  end do
  print *, sum(h%u)
end
