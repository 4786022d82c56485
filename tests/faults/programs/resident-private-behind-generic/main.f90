! passes: keep-resident
! expect: correct
! A caller that knows only the generic name holds the array, so the host's write is lost.
program main
  use solver
  real(8) :: u(1000)
  u = 1
  call warm_up()
  !$omp target data map(tofrom: u)
  call advance(u)
  !$omp end target data
  print *, sum(u)
end
