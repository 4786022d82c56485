! passes: spill-private
! expect: correct
! remark: SP201
! flags: -fdefault-integer-8
module bits
contains
  subroutine total(n, r)
    !$omp declare target
    integer :: n
    real(8) :: r, v(n*bit_size(n)), w(n)
    w = 2
    v = 1
    r = sum(v) + sum(w)
  end subroutine
end module

program main
  use bits
  real(8) :: o(30)
  !$omp target teams distribute parallel do
  do i = 1, 30
    call total(7, o(i))
  end do
  print *, sum(o)
end
