! passes: share-arrays,workshare
! expect: applied
! New `use` lines, new declarations and a shared statement all part the line at one `;`.
module field
  real :: g(80,80)
contains
  subroutine fill; g = 2; end subroutine
  subroutine add(x)
    real :: x; g = g + x; x = 0
  end subroutine
end module

program main
  use field
  call fill
  x = 3
  call add(x)
  print *, sum(g), x
end program
