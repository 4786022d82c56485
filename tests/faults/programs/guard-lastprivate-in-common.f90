! passes: offload-guard
! expect: untouched
program p
  integer(8) :: a(500), last
  common /state/ last
  last = 6
  !$omp target teams distribute parallel do lastprivate(last) map(tofrom: last, a)
  do i = 1, 500
    last = i + 97
    a(i) = last
  end do
  print *, sum(a), last
end
