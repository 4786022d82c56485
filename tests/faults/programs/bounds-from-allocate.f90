! passes: workshare
! options: --min-parallel 0
! expect: shared
! has: do k = 1, size\(same,2\), 256\n.*\n +same\(:,k:k_end\) = 1\n +alike\(:,k:k_end\) = 2\n
! Bounds are taken from ALLOCATE statements only while nothing else can have changed them.
module moves
  implicit none
contains
  subroutine rebase(x)
    real, allocatable :: x(:,:)
    deallocate(x)
    allocate(x(2,-3:16), source=1.0)
  end subroutine

  subroutine in_a_row(n)
    integer :: n, status
    real, allocatable :: same(:,:), alike(:,:), early(:,:), late(:,:), grown(:,:), failed(:,:)
    allocate(failed(2,n+7))
    allocate(failed(2,n), stat=status)
    allocate(early(2,n))
    n = n + 3
    allocate(late(2,n), grown(2,n))
    allocate(same(2,n), alike(3,n))
    !$omp parallel workshare
    same = 1
    alike = 2
    early = 3
    late = 4
    failed = 5
    grown = failed
    grown = 6
    !$omp end parallel workshare
    print *, sum(same), sum(alike), sum(early), sum(late), sum(failed), sum(grown)
  end subroutine

  subroutine elsewhere(n)
    integer :: n
    real, allocatable, dimension(:,:) :: plain, twice, passed, moved, copied, molded, low
    allocate(plain(2,n), twice(2,n), passed(2,n), moved(2,n), copied(2,n+1), low(2,0:n-1))
    deallocate(twice)
    allocate(twice(2,5:n+4), source=2.0)
    call rebase(passed)
    low = 3
    copied = low
    allocate(molded, source=twice)
    call move_alloc(low, moved)
    !$omp parallel workshare
    plain(:,:) = twice + passed + moved + copied + molded
    !$omp end parallel workshare
    print *, sum(plain), minval(plain)
  end subroutine
end module

program main
  use moves
  implicit none
  integer :: n
  n = 17
  call in_a_row(n)
  call elsewhere(n)
end program
