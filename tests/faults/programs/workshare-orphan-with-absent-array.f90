! passes: workshare
! expect: correct
! flang 22 crashes if a team passes an absent array to an elemental function.
program main
  implicit none
  real(8) :: a(7,9), b(7,9)
  a = 3
  b = 2
  call weigh(a)
  call weigh(a, b)
  print *, sum(a)
contains
  elemental real(8) function weighted(x, w)
    real(8), intent(in) :: x
    real(8), intent(in), optional :: w
    weighted = x/2
    if (present(w)) weighted = x*w
  end function

  subroutine weigh(u, w)
    real(8) :: u(:,:), t(size(u,1),size(u,2))
    real(8), optional :: w(:,:)
    !$omp workshare
    t = u + 1
    t = weighted(t, w)
    u = u + t
    !$omp end workshare
  end subroutine
end program
