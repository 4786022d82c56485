real(8) function column(s)
  !$omp declare target
  integer, intent(in) :: s
  real(8) :: v(20000)
  v = s
  column = sum(v)
end function
