! passes: workshare
! options: --offload --min-compute 0
! expect: correct
! prints: 1 1 2 3 4 5
! An inherited component has two names, and cannot be mapped under both.
program parent_component
  implicit none
  type base
    real(8), allocatable :: u(:)
  end type
  type, extends(base) :: child
  end type
  type(child) :: x
  x%u = [1, 2, 3, 4, 5, 6]
  !$omp parallel workshare
  x%u(2:6) = x%base%u(1:5)
  !$omp end parallel workshare
  print *, nint(x%u)
end program
