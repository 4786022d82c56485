// passes: keep-resident
// expect: correct
// remark: KR207
#include <cstdio>

static void bump(double *a, int m) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:m])
  for (int i = 0; i < m; i++) a[i] += 1;
}

struct Solver {
  int n;
  int size() const { return n; }
  void stops_early(double *a) {
    for (int t = 0; t < 9; t++) {
      bump(a, n);
      if (t == 3) {
        int n = t + 1;
        printf("%d\n", n);
        return;
      }
    }
  }
  void hides_a_method(double *a) {
    for (int t = 0; t < 9; t++) {
      bump(a, size());
      if (t == 3) {
        int size = t;
        printf("%d\n", size);
        return;
      }
    }
  }
  void hides_by_an_enumerator(double *a) {
    for (int t = 0; t < 9; t++) {
      bump(a, n);
      if (t == 3) {
        enum { n = 2 };
        return;
      }
    }
  }
};

int main() {
  static double u[1024];
  Solver solver{1024};
  solver.stops_early(u);
  solver.hides_a_method(u);
  solver.hides_by_an_enumerator(u);
  printf("%g\n", u[900]);
}
