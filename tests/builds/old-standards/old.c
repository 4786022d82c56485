static double a[90000], b[90000];

void send(void) {
  int i;
  for (i = 0; i < 90000; i++) a[i] = 1;
  for (i = 0; i < 90000; i++) b[i] = 2;
#pragma omp target enter data map(to: a, b)
}

void scale(double *x, int n) {
  int i;
#pragma omp target teams distribute parallel for map(tofrom: x[0:n])
  for (i = 0; i < n; i++) x[i] *= 2;
}

#pragma omp declare target
static double deep(int k) {
  double large[50000] = {1};
  int i;
  for (i = 1; i < 50000; i++) large[i] = i + k;
  return large[k];
}

double together(int k) {
  double tile[32];
  int i;
#pragma omp parallel for
  for (i = 0; i < 32; i++) tile[i] = i + k;
  return tile[k];
}
#pragma omp end declare target

void spill(double *x) {
  int i;
#pragma omp target teams distribute parallel for map(from: x[0:64])
  for (i = 0; i < 64; i++) x[i] = deep(i);
}

void hoist(double *x) {
  int i;
#pragma omp target teams distribute map(from: x[0:32])
  for (i = 0; i < 32; i++) x[i] = together(i);
}

double step(void) {
  double c[9000] = {1};
  int t, i;
  for (t = 0; t < 9; t++) {
#pragma omp target teams distribute parallel for map(tofrom: c)
    for (i = 0; i < 9000; i++) c[i] += 1;
  }
  return c[0];
}
