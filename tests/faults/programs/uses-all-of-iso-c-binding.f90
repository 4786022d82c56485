! passes: workshare
! expect: shared
! options: --tune
! has: => c_loc
! To import c_loc under a new name must not take the old one from the program.
program main
  use iso_c_binding
  implicit none
  integer(c_intptr_t), target :: store(120)
  integer(c_intptr_t), pointer :: a(:,:), b(:,:)
  integer :: i
  store = [(i, i = 1, 120)]
  call c_f_pointer(c_loc(store), a, [10, 10])
  call c_f_pointer(c_loc(store(21)), b, [10, 10])
  !$omp parallel workshare
  b = 2*a
  !$omp end parallel workshare
  print '(*(i0,1x))', store
end program
