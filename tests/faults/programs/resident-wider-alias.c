// passes: keep-resident
// expect: correct
// The halves that one kernel maps are apart, but the other kernel's section holds both.
#include <stdio.h>

void cycle(double *tail, const double *all) {
  for (int t = 0; t < 5; t++) {
    double s = 0;
#pragma omp target teams distribute parallel for map(tofrom: tail[0:1000]) map(to: all[0:1000])
    for (int i = 0; i < 1000; i++) tail[i] += all[i];
#pragma omp target teams distribute parallel for map(to: all[0:2000]) reduction(+: s)
    for (int i = 0; i < 2000; i++) s += all[i];
    printf("%g\n", s);
  }
}

int main(void) {
  static double u[2000] = {1, 2, 3};
  cycle(u + 1000, u);
  printf("%g\n", u[1002]);
}
