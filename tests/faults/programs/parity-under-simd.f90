! passes: workshare,use-lanes
! expect: applied
! options: --offload --min-compute 0 --compiler gcc
! gfortran 12 miscompiles `.neqv.` and `.eqv.` reductions under `simd`.
program main
  implicit none
  logical :: a(70,70), odd, same
  integer :: i
  a = .false.
  a(3,4) = .true.
  !$omp parallel workshare
  odd = parity(a)
  !$omp end parallel workshare
  same = .true.
  !$omp target teams distribute parallel do reduction(.eqv.: same) map(tofrom: same)
  do i = 1, 70
    same = a(i,4) .eqv. same
  end do
  print *, odd, same
end program
