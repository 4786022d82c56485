#pragma omp declare target
static inline double smooth(int n, double x) {
  double row[n];
  for (int k = 0; k < n; k++) row[k] = x + k;
  return row[n - 1] + row[0];
}
#pragma omp end declare target
