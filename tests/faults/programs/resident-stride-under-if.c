// passes: keep-resident
// expect: untouched
// flags: -DCOARSE
// In one build the loop skips elements, which therefore have to travel to the device.
#include <stdio.h>

#ifdef COARSE
#define STRIDE 2
#else
#define STRIDE 1
#endif

int main(void) {
  static double a[4000] = {7, 7};
#pragma omp target teams distribute parallel for map(tofrom: a[0:4000])
  for (int i = 0; i < 4000; i += STRIDE) a[i] = 3;
  printf("%g %g\n", a[0], a[1]);
}
