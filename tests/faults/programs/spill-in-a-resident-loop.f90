! expect: applied
! passes: spill-private,keep-resident
! remark: KR101
! has: s2s_spill_acquire
module columns
contains
  real(8) function column(depth, i)
    !$omp declare target
    integer, value :: depth, i
    real(8) :: w(depth)
    w = i
    column = sum(w)
  end function
end module
program main
  use columns
  real(8) :: out(2000)
  out = 0
  do k = 1, 5
    !$omp target teams distribute parallel do map(tofrom: out)
    do i = 1, 2000
      out(i) = out(i) + column(k, i)
    end do
  end do
  print '(2f12.1)', out(1), out(2000)
end program
