module reports
  use settings, only: factor => gain
  implicit none
  namelist /report/ factor
end module
