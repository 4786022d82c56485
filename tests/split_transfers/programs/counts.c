/* Regions that count on the number of references, and directives in an `if` of their own. */
#include <omp.h>
#include <stdio.h>

#define N 50000
static double a[N], b[N];

static void fill(double *v, double value) {
  for (int i = 0; i < N; i++) v[i] = value;
}

static void report(const char *name) {
  printf("%s %g %g %d %d\n", name, a[3], b[3], omp_target_is_present(a, 0),
         omp_target_is_present(b, 0));
}

static void fetch(double *v) {
#pragma omp target exit data map(from: v[0:N])
}

static void exit_in_a_callee(void) {
  fill(a, 1);
  fill(b, 2);
#pragma omp target data map(to: a, b)
  {
#pragma omp target
    a[3] = 42;
    fetch(a);
    printf("%g\n", a[3]);
  }
  report("callee");
}

static void exit_after_host_work(void) {
  fill(a, 1);
#pragma omp target data map(tofrom: a)
  {
    fill(b, 2);
#pragma omp target
    a[3] = 43;
#pragma omp target exit data map(from: a)
    printf("%g\n", a[3]);
  }
  report("sunken");
}

static void own_if(int wanted) {
  fill(a, 3);
  fill(b, 4);
  if (wanted > 0 /* on the device */) {
#pragma omp target enter data map(to: a, b)  // split
  }
  a[3] = b[3] = 5;
  report("entered");
  if (wanted) {
#pragma omp target update to(a)  // split
  }
  fill(b, 6);
  a[3] = 7;
#pragma omp target exit data map(from: a, b)
  report("left");
}

int main(void) {
  exit_in_a_callee();
  exit_after_host_work();
  own_if(0);
  own_if(1);
}
