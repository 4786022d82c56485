// passes: offload-guard
// expect: applied
// launches: 3
// Small kernels stay on the host, but for those whose object is on the device, and for the one
// that writes to what may be a copy.
#include <cstdio>
struct Row {
  int n;
  double cells[64];
  void add() {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 64; i++) cells[i] += n;
  }
};
void add(Row &row) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; i++) row.cells[i] += row.n;
}
void total(const double *a, const double &by, double &sum) {
#pragma omp target teams distribute parallel for map(to: a[0:64]) reduction(+: sum)
  for (int i = 0; i < 64; i++) sum += a[i] * by;
}
void lose(int &k, double *a) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:1])
  for (int i = 0; i < 1; i++) a[i] = k += 5;
}
int main() {
  Row row{3, {}};
  row.add();
  add(row);
#pragma omp target enter data map(to: row)
  row.add();
  add(row);
  std::printf("%g\n", row.cells[1]);
#pragma omp target exit data map(from: row)
  double sum = 0;
  int k = 1;
  total(row.cells, 2, sum);
  lose(k, row.cells);
  std::printf("%g %g %g %d\n", row.cells[0], row.cells[1], sum, k);
}
