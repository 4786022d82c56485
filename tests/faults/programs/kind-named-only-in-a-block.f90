! passes: workshare
! expect: shared
module thirds
  interface operator(.third.)
    module procedure third
  end interface
contains
  elemental real(8) function third(k)
    integer, intent(in) :: k
    third = k/3d0
  end function
end module

program main
  implicit none
  integer, parameter :: wp = kind(1.0)
  integer :: k(5000), i
  real(8) :: a(5000), b(5000), c(5000), d(5000)
  k = [(i, i = 1, 5000)]
  block
    use thirds
    integer, parameter :: wp = kind(1d0)
    !$omp parallel workshare
    a = k/3.0_wp - maxval(k/3.0_wp)
    b = k/3d0 - maxval(k/sum([real(wp) :: 1, 2]))
    c = k/3d0 - maxval(real(k/(3.0_wp, 0)))
    d = k/3d0 - maxval(.third. k)
    !$omp end parallel workshare
  end block
  print '(4l2)', abs([a(5000), b(5000), c(5000), d(5000)]) < 1d-9
end
