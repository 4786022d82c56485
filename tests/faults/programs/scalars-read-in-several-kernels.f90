! passes: workshare
! expect: offloaded
! Scalars that gfortran maps are only read, or are named in a clause.
program main
  implicit none
  real(8) :: u(10), v(10), t
  real(8), target :: s, total
  integer, target :: n
  u = 1; v = 2; s = 3; t = 4; n = 8
  associate (dt => t)
    !$omp target map(from: total)
    !$omp parallel workshare
    u(1:n) = u(n:1:-1)*s + dt
    total = sum(u)
    v = v + total
    !$omp end parallel workshare
    !$omp end target
  end associate
  print *, total, v
end program
