! passes: workshare
! expect: offloaded
! prints: 6 2 2 2 0
program main
  integer, target :: whole(0:13)
  integer, pointer :: p(:), q(:)
  whole = 1
  whole(2) = 5
  p => whole(1:5)
  q => whole(7:11)
  !$omp target teams workdistribute
  p = p + q
  whole(1:5) = eoshift(p, 1)
  !$omp end target teams workdistribute
  print '(*(i0, 1x))', whole(1:5)
end
