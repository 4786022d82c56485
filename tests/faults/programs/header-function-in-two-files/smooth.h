#pragma omp declare target
static inline double smooth(int n, double x) {
  double row[n];
  for (int k = 0; k < n; k++) row[k] = x + k;
  return row[n - 1] + row[0];
}
double column(int n, double x);
#pragma omp end declare target
