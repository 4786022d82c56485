! passes: offload-guard
! expect: applied
! has: parallel do if\(\.false\.\)
program main
  integer :: i, y(4000)
  y = 0
  !$omp target teams distribute parallel do map(tofrom: y)
  do i = 1, 4000
    y(i) = 1
  end do
  print '(i0)', sum(y)
end
