! passes: workshare
! options: --offload --min-compute 0
! expect: applied
! A `teams` region cannot hold a target region.
program main
  implicit none
  real :: y(9000)
  y = 1
  !$omp teams num_teams(1)
  !$omp parallel workshare
  y = 3*y
  !$omp end parallel workshare
  !$omp end teams
  print *, nint(sum(y))
end program
