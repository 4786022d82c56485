// passes: keep-resident
// expect: untouched
// remark: KR204
static void twice(int n, double *y) {
#pragma omp target teams distribute parallel for map(tofrom: y[0:n])
  for (int i = 0; i < n; i++) y[i] *= 2;
}
static void repeat(int n, double *y, void (*step)(int, double *)) {
  for (int t = 0; t < 3; t++) step(n, y);
}
int main(void) {
  static double y[1000];
  repeat(1000, y, twice);
  return y[0] != 0;
}
