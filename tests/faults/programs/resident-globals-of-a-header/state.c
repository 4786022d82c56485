#include <stdlib.h>
#include "state.h"

int n;
double *rho, flux[CELLS], open_ended[CELLS];

void set_up(int cells) {
  n = cells;
  rho = calloc(n, sizeof *rho);
}

void advance(void) {
#pragma omp target teams distribute parallel for map(rho[0:n], flux)
  for (int i = 0; i < n; i++) rho[i] += (flux[i] += i % 7);
}

void smooth(void) {
#pragma omp target teams distribute parallel for map(scratch[0:CELLS])
  for (int i = 0; i < CELLS; i++) scratch[i] += i;
}

void drift(void) {
#pragma omp target teams distribute parallel for map(open_ended)
  for (int i = 0; i < CELLS; i++) open_ended[i] += 2;
}

double smoothed(void) { return scratch[5]; }
