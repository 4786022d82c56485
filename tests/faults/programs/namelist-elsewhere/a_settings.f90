module settings
  implicit none
  real :: dt = 0.5, peak = 0, gain = 3
contains
  subroutine read_settings(unit)
    integer, intent(in) :: unit
    namelist /run/ dt, peak
    read (unit, run)
  end subroutine
end module
