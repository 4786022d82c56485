! passes: workshare
! expect: correct
! flags: -fd-lines-as-code
      PROGRAM P
      REAL*8 A(6000), B(6000)
      A=1
      B=2
C$OMP PARALLEL WORKSHARE
      B=B+1
D     A=A+1
      B=B+A
C$OMP END PARALLEL WORKSHARE
D     PRINT *, SUM(A), SUM(B)
      END
