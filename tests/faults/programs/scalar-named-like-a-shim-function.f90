! passes: workshare
! options: --offload --min-compute 0
! expect: offloaded
module work
  implicit none
contains
  subroutine step(a, b, n)
    integer :: n
    real(8), target :: a(n), b(n)
    real(8), target :: dense, mappable
    dense = 2
    mappable = 3
    !$omp parallel workshare
    a = dense*b + mappable
    !$omp end parallel workshare
  end subroutine
end module

program p
  use work
  real(8) :: a(5000), b(5000)
  b = 1
  call step(a, b, 5000)
  print *, sum(a)
end
