/* A sparse product and a norm, written for a compiler that needs no simd. */
#include <stdio.h>
#define N 2000
static int start[N + 1], column[2 * N];
static double x[N], y[N];

int main(void) {
  double norm = 0;
  int row;
  for (row = 0; row < N; row++) {
    start[row + 1] = 2 * row + 2;
    column[2 * row] = row;
    column[2 * row + 1] = (row + 7) % N;
    x[row] = 1;
  }
#pragma omp target teams distribute parallel for map(to: start, column, x) map(from: y)
  for (row = 0; row < N; row++) {
    double sum = 0;
    for (int k = start[row]; k < start[row + 1]; k++) sum += x[column[k]];
    y[row] = sum;
  }
#pragma omp target parallel for reduction(+: norm) map(tofrom: norm)
  for (int i = 0; i < N; i++) norm += y[i] * y[i];
  puts(norm == 4 * N ? "ok" : "wrong");
  return 0;
}
