! expect: correct
! passes: workshare
! options: --offload --min-compute 1
subroutine run()
implicit none
real(8) :: a(8), b(8)
a=1; b=2
!$omp parallel workshare
a(2:8)=a(8:2:-1)+b(2:8)
!$omp end parallel workshare
print *, a
call dump()
contains
subroutine dump()
namelist /st/ a
write(*,nml=st)
end subroutine
end subroutine
program main
call run()
end program
