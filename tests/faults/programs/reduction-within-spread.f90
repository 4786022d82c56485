! passes: workshare
! expect: shared
! has: tmp\(\w+(:\w+)?\) = sum\(
! Each column's sum is computed once, and before the column changes.
program main
  implicit none
  integer :: v(400,30), i
  v = reshape([(modulo(7*i, 11), i = 1, size(v))], shape(v))
  !$omp parallel workshare
  v = v - spread(sum(v, 1), 1, size(v, 1))
  !$omp end parallel workshare
  print *, sum(v(1,:)), sum(v(:,2))
end program
