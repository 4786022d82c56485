// passes: keep-resident
// expect: applied
// has: enter data map\(to: own, w\[0:n\], u\[0:n\]\)
// `w` is `u` in one call, and read-only memory in another.
#include <stdio.h>

static const double weights[1000] = {1, 2, 3, 4, 5};

void relax(double *u, const double *w, int n) {
  for (int t = 0; t < 6; t++) {
#pragma omp target teams distribute parallel for map(to: w[0:n]) map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += w[i];
    if (t == 2) printf("%g\n", w[3]);
  }
}

void relax_until(double *u, const double *w, int n, int last) {
  double own[1000] = {1, 1, 1, 1};
  for (int t = 0; t < 6; t++) {
#pragma omp target teams distribute parallel for map(to: own, w[0:n]) map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += w[i] + own[i];
    if (t == last) return;
  }
}

int main(void) {
  static double u[1000];
  relax(u, weights, 1000);
  relax(u, u, 1000);
  relax_until(u, weights, 1000, 3);
  relax_until(u, u, 1000, 3);
  printf("%g\n", u[3]);
}
