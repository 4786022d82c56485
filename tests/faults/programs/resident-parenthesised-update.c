// passes: keep-resident
// expect: applied
// has: update to\(s2s_\w*pp\[3\]\)
// GCC 12 takes no item of `target update` that starts with a parenthesis.
#include <stdio.h>
#include <stdlib.h>
#define N 1600
#define AT(a, i) (a)[i]
typedef struct { float w[N]; } Grid;

static void step(float *a) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
  for (int i = 0; i < N; i++) a[i] += i % 7 + 1;
}

int main(void) {
  float *u = calloc(N, sizeof *u), **pp = malloc(sizeof *pp);
  Grid *g = calloc(1, sizeof *g);
  *pp = calloc(N, sizeof **pp);
  for (int t = 0; t < 5; t++) {
    step(u);
    AT(u, 3) = t;
    step(u);
  }
  for (int t = 0; t < 5; t++) {
    step(*pp);
    (*pp)[3] = (*pp)[5];
    step(*pp);
  }
  for (int t = 0; t < 5; t++) {
    step(*pp);
    AT(*pp, 4) = t;
    step(*pp);
  }
  for (int t = 0; t < 5; t++) {
    step((*g).w);
    (*g).w[3] = t;
    step((*g).w);
  }
  printf("%g %g %g %g\n", u[3], (*pp)[3], (*pp)[4], g->w[3]);
}
