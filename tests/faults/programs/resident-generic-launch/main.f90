! passes: keep-resident
! expect: applied
program main
  use kernels
  real(8) :: a(1000)
  a = 1
  do it = 1, 9
    call relax(a)
    if (it == 4) a(7) = 0
  end do
  print *, sum(a)
end
