// A remark's code marks the line that it is given on.
#include <stdio.h>
#include <stdlib.h>
typedef double row[50];
int n = 2000;
static void relax(row *from, row *to) {
#pragma omp target teams distribute parallel for map(tofrom: from[0:40], to[0:40])
  for (int i = 0; i < 40; i++)
    for (int j = 0; j < 50; j++) to[i][j] = from[39 - i][j] + j;
}
int main(void) {
  double *u = calloc(n, sizeof *u), *spare = malloc(n * sizeof *spare), *late = calloc(n, sizeof *u);
  for (int t = 0; t < 9; t++) { // KR101
    relax((row *)u, (row *)spare);
    relax((row *)spare, (row *)u);
  }
  for (int t = 0; t < 9; t++) { // KR101
#pragma omp target teams distribute parallel for map(tofrom: n, u[0:n])
    for (int i = 0; i < n; i++) u[i] += 1;
    if (u[3] < 0) exit(1);
#pragma omp target teams distribute parallel for map(tofrom: late[0:n])
    for (int i = 0; i < n; i++) late[i] += i;
    if (t == 4) late[5] = late[6];
  }
  double *none = NULL;
  for (int t = 0; t < 9; t++) { // KR101
    if (u[t] < 0) {
#pragma omp target teams distribute parallel for map(tofrom: none[0:n])
      for (int i = 0; i < n; i++) none[i] += 1;
    }
  }
  printf("%g %g\n", u[7], late[5]);
  free(spare);
}
