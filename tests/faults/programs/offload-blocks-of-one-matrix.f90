! passes: workshare
! expect: offloaded
! options: --offload --min-compute 0
! The two blocks share no element, but the columns that hold them do.
subroutine copy(m, n, a, lda, b, ldb)
  integer :: m, n, lda, ldb
  real(8) :: a(lda, *), b(ldb, *)
  !$omp parallel workshare
  b(1:m, 1:n) = a(1:m, 1:n)
  !$omp end parallel workshare
end subroutine

program main
  real(8) :: g(10, 10), h(10, 10)
  g = reshape([(i, i = 1, 100)], shape(g))
  h = 0
  call copy(3, 3, g(2, 2), 10, h(5, 5), 10)
  call copy(3, 3, g(1, 1), 10, g(6, 1), 10)
  print *, sum(g), sum(h)
end program
