// passes: keep-resident
// expect: correct
#include <cstdio>
constexpr int N = 1024;
template <class T> struct Coarse {
  T *u;
  void wall() { u[0] = 0; }
};
template <class T> struct Fine : Coarse<T> {
  T *u;
};
struct Input {
  double *data;
  void wall() { data[0] = 0; }
};
struct Output { double *data; };
struct Stage : Input, Output {};

void hidden_by_the_derived_class() {
  double *a = new double[N](), *b = new double[N]();
  Fine<double> level;
  level.Coarse<double>::u = a;
  level.u = b;
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) level.wall();
  }
  std::printf("%.0f\n", a[0]);
}

void in_two_bases() {
  double *a = new double[N](), *b = new double[N]();
  Stage stage;
  stage.Input::data = a;
  stage.Output::data = b;
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) stage.wall();
  }
  std::printf("%.0f\n", a[0]);
}

int main() {
  hidden_by_the_derived_class();
  in_two_bases();
}
