! passes: workshare
! expect: shared
! has: barrier
! Each thread tests `err`, which the second statement sets; its start value must wait for them.
program jacobi
  implicit none
  real(8) :: u(0:65,0:65), v(64,64), err
  integer :: sweeps
  u = 0
  u(0,:) = 64
  err = 1d9
  sweeps = 0
  !$omp parallel
  do while (err > 0.5d0)
    !$omp workshare
    v = (u(0:63,1:64) + u(2:65,1:64) + u(1:64,0:63) + u(1:64,2:65))/4
    err = maxval(abs(v - u(1:64,1:64)))
    u(1:64,1:64) = v
    sweeps = sweeps + 1
    !$omp end workshare
  end do
  !$omp end parallel
  print *, sweeps, err
end program
