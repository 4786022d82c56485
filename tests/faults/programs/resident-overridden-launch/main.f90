! passes: keep-resident
! expect: untouched
! remark: KR204
program main
  use solvers
  class(on_host), allocatable :: solver
  real(8) :: u(900)
  u = 1
  allocate(on_device :: solver)
  do it = 1, 5
    call solver%step(u)
  end do
  print *, sum(u)
end
