// passes: keep-resident
// expect: applied
// has: target data map\(tofrom: rho\[0:n\], flux\)\n
#include <stdio.h>
#include "state.h"

int main(void) {
  set_up(CELLS);
  for (int step = 0; step < 9; step++) advance();
  printf("%g %g\n", rho[5], flux[6]);
  for (int step = 0; step < 9; step++) smooth();
  printf("%g %g\n", smoothed(), scratch[5]);
  for (int step = 0; step < 9; step++) drift();
  printf("%g\n", open_ended[3]);
}
