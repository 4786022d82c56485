// passes: hoist-shared,spill-private,offload-guard
// expect: correct
// flags: -DNO_CHEMISTRY
#include <stdio.h>

typedef struct {
  int levels;
#ifndef NO_CHEMISTRY
  int species;
#endif
} config;

#pragma omp declare target
#ifndef NO_CHEMISTRY
#define GASES 16
static double react(int b) {
  double t[GASES];
#pragma omp parallel for
  for (int i = 0; i < GASES; i++) t[i] = b;
  return t[3];
}
#endif

static double column(int n) {
  double w[n];
  for (int k = 0; k < n; k++) w[k] = k;
  return w[n - 1];
}

static double steps(config c) {
  double r = c.levels;
#ifndef NO_CHEMISTRY
  for (int k = 0; k < c.species; k++) r++;
#endif
  return r;
}
#pragma omp end declare target

int main(void) {
  double o[20];
  config c = {4};
#ifndef NO_CHEMISTRY
  int m = 40;
#endif
#pragma omp target teams distribute
  for (int i = 0; i < 20; i++) {
    o[i] = column(10);
#ifndef NO_CHEMISTRY
    o[i] += column(m) + react(i);
#endif
  }
#pragma omp target teams distribute parallel for map(to : c)
  for (int i = 0; i < 20; i++) o[i] += steps(c);
  printf("%f\n", o[7]);
}
