! passes: workshare
! expect: offloaded
! options: --offload --min-compute 0
! flags: -Wall -Werror
! gfortran 12 leaves the pointer of `a` mapped. The guard makes a temporary for `p` needless.
subroutine work(a, n)
  implicit none
  integer :: n
  integer :: a(n)
  integer, pointer :: p(:), q(:)
  allocate(p(n), q(n))
  q = 3
  !$omp target enter data map(to: a)
  !$omp target exit data map(delete: a)
  !$omp parallel workshare
  p = q
  a(1:n) = p(n:1:-1) + 1
  !$omp end parallel workshare
end subroutine

program main
  implicit none
  integer :: a(5000)
  a = 1
  call work(a, 5000)
  print *, sum(a)
end program
