! passes: workshare
! expect: shared
! flang at -O2 gets a slice's shift by n - 1 along `dim=2` wrong, once it has unrolled the columns.
program main
  implicit none
  integer :: v(3,40,20), w(3,40,20), i
  v = reshape([(mod(7*i, 31), i = 1, size(v))], shape(v))
  !$omp parallel workshare
  w = v + cshift(v, -1, 2)
  !$omp end parallel workshare
  print '(*(i0,1x))', w(:,:,7)
end program
