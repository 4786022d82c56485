// passes: keep-resident
// expect: applied
// has: (?s)update from\(u\[n / 2\]\).*update from\(u\[7\]\)
#include <stdio.h>

static double run(double *u, int n) {
  for (int t = 0; t < 8; t++) {
    #pragma omp target teams distribute parallel for map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += i;
    const double probe = u[n / 2];
    if (probe > 2000) return u[7];
  }
  return 0;
}

int main(void) {
  double u[1000] = {0};
  printf("%g\n", run(u, 1000));
  printf("%g\n", u[999]);
}
