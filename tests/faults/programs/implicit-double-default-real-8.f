! passes: all
! expect: applied
! flags: -fdefault-real-8
! The flag changes DOUBLE PRECISION, but not REAL(8).
      DOUBLE PRECISION FUNCTION COL(N)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
C$OMP DECLARE TARGET
      DIMENSION W(N)
      DO K=1,N
        W(K)=K
      ENDDO
      COL=SUM(W)
      END

      PROGRAM MAIN
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION O(64)
      INTEGER KINDS(64)
C$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO PRIVATE(T)
      DO I=1,64
        T=COL(300)
        O(I)=T
        KINDS(I)=KIND(T)
      ENDDO
      PRINT*,SUM(O),SUM(KINDS)
      END
