! passes: keep-resident
! flags: -DBACKWARDS
! expect: correct
program p
  implicit none
#ifdef BACKWARDS
  integer, parameter :: stride = -1
#else
  integer, parameter :: stride = 1
#endif
  real(8) :: u(4000)
  integer :: first, last, step, i
  u = 1
  first = 3 - 2*stride + command_argument_count()
  last = 3 + 2*stride
  do step = first, last, stride
    !$omp target teams distribute parallel do map(tofrom: u)
    do i = 1, 4000
      u(i) = u(i) + step
    end do
  end do
  print *, sum(u)
end
