! passes: share-arrays
! expect: applied
! Statements in the scopes and on the storage that a parallel region may get wrong.
module shapes
  type base
    real, allocatable :: f(:,:)
  end type
  type, extends(base) :: child
    integer, pointer :: marks(:,:)
  end type
contains
  subroutine polymorphic(it, any, extra)
    class(base) :: it
    class(*) :: any(:,:)
    real, optional :: extra(:,:)
    it%f = it%f + 1; if (present(extra)) it%f = it%f + extra  ! on one line
    select type (it)
    type is (child)
      it%marks = int(it%f)
    end select
    select type (any)
    type is (real)
      any = any + it%f
    end select
  end subroutine
  recursive function doubled(x, times) result(y)
    real :: x(:,:), y(size(x,1),size(x,2))
    integer :: times
    y = 2*x
    if (times > 1) y = doubled(y, times - 1)
  end function
  subroutine saved(x, n, words)
    dimension x(n,*)
    character(*) :: words(:)
    save
    common /block/ c(90,80)
    twice(z) = 2*z
    x(:,2:80) = x(:,1:79)
    c = x(:,:80) + twice(1.0)
    words = words(size(words):1:-1)
    do concurrent (i = 1:n, j = 1:80)
      t = twice(c(i,j))
      x(i,j) = t + i
    end do
    go to 10
    x(:,:80) = 0
10  continue
    block
      real(8) :: wide(n,80)
      named: where (c > 3)
        wide = c
      elsewhere named
        wide = -1
      end where named
      k = count(wide > 0)
      print '(i0)', k
    end block
  end subroutine
end module
program main
  use shapes
  type(child) :: it
  real :: a(90,80)
  character(3) :: words(5000)
  allocate(it%f(90,80), source=1.0)
  allocate(it%marks(90,80))
  words(:) = 'abc'; words(7) = 'xyz'
  forall (i = 1:90, j = 1:80) a(i,j) = mod(i*j, 7)
  call polymorphic(it, a)
  call polymorphic(it, a, doubled(a, 3))
  call saved(a, 90, words)
  associate (middle => a(2:89,:))
    if (size(a) > 1) where (middle > 50) middle = 50
  end associate
  print '(f0.0, 1x, i0, 1x, a)', sum(real(a, 8)), sum(it%marks), words(4994)
end program
