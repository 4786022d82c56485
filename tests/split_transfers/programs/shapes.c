/* Ordinary ways to fill and map data. A directive marked `split` has to be split in both forms. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 20000
#define WIDTH 100 + 100
#define ROWS 150
#define AT(i, j) ((i) * (WIDTH) + (j))
#define FILL(v, k) do { for (int i_ = 0; i_ < N; i_++) (v)[i_] = (k) + i_; } while (0)

typedef double real;
typedef struct { int n; real *x, *y; } Points;
typedef struct { real mass, charge; } Atom;

static real table[N], other[N], matrix[ROWS][WIDTH];
static real *global_u, *global_v;

static void *checked(size_t bytes) {
  void *p = malloc(bytes);
  if (!p) abort();
  return p;
}

static void ramp(real *v, int n, real k) {
  for (int i = 0; i < n; i++) v[i] = k + i % 11;
}

static real host_sum(const real *v, int n) {
  real sum = 0;
  for (int i = 0; i < n; i++) sum += v[i];
  return sum;
}

/* Prints the device's copy, then counts the references and drops them. */
static void report(const char *name, real *v, int n) {
  real sum = 0;
  int references = 0;
#pragma omp target map(to: v[0:n]) map(tofrom: sum)
  for (int i = 0; i < n; i++) sum += v[i] * (1 + i % 3);
  for (; omp_target_is_present(v, omp_get_default_device()); references++) {
#pragma omp target exit data map(release: v[0:n])
  }
  printf("%s %.1f %.1f %d\n", name, sum, host_sum(v, n), references);
}

static void allocation_wrapper(int n) {
  real *a = checked(n * sizeof(real));
  real *b = checked(n * sizeof(real));
  ramp(a, n, 1);
  ramp(b, n, 2);
#pragma omp target enter data map(to: a[0:n], b[0:n]) // split
  a[0] = b[0] = -1;
  report("wrapper", a, n), report("wrapper", b, n);
}

static void threaded_fills(int n) {
  real *a, *b, *c;
  a = (real *)aligned_alloc(64, n * sizeof(real));
  b = (real *)calloc(n, sizeof(real));
  if (posix_memalign((void **)&c, 64, n * sizeof(real))) return;
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = i;
  printf("a is ready\n");
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) b[i] = floor(sqrt(a[i]));
  memset(c, 0, n * sizeof(real));
#pragma omp target data map(to: a[:n], b[:n]) map(from: c[:n]) // split
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
  report("threaded", a, n), report("threaded", c, n);
}

static void restricted(real *restrict in, real *restrict out, int n) {
#pragma omp target enter data map(to: in[0:n]) // split
  for (int i = 0; i < n; i++) out[i] = 2 * in[i];
  in[1] = -5;
  report("restrict", in, n);
}

static void structure(int n) {
  Points p;
  p.n = n;
  p.x = malloc(n * sizeof *p.x);
  p.y = malloc(n * sizeof *p.y);
#pragma omp target enter data map(to: p)
  ramp(p.x, n, 3);
  ramp(p.y, n, 4);
#pragma omp target enter data map(to: p.x[0:p.n]) // split
#pragma omp target enter data map(to: p.y[0:p.n]) // split
  ramp(other, N, 5);
  real sum = 0;
  p.x[0] = p.y[0] = -1;
#pragma omp target map(tofrom: sum) map(alloc: p)
  for (int i = 0; i < p.n; i++) sum += p.x[i] * p.y[i];
#pragma omp target exit data map(release: p.x[0:p.n], p.y[0:p.n])
#pragma omp target exit data map(release: p)
  printf("%.1f\n", sum);
  report("structure", p.x, n);
}

static void structure_in_one_directive(int n) {
  Points p;
  p.n = n;
  p.x = malloc(n * sizeof(real));
  p.y = malloc(n * sizeof(real));
  real *scratch = malloc(n * sizeof(real));
  ramp(p.x, n, 6);
  ramp(p.y, n, 7);
  ramp(scratch, n, 8);
#pragma omp target data map(to: p, p.x[0:n]) map(tofrom: p.y[0:n]) // split
  {
#pragma omp target map(alloc: p)
    for (int i = 0; i < n; i++) p.y[i] += p.x[i];
  }
  report("one directive", p.x, n), report("one directive", p.y, n);
}

static void swapping(int n) {
  real *u = malloc(n * sizeof *u), *next = malloc(n * sizeof *next);
  ramp(u, n, 1);
  ramp(next, n, 0);
#pragma omp target data map(tofrom: u[0:n], next[0:n]) // split
  {
    for (int step = 0; step < 3; step++) {
#pragma omp target teams distribute parallel for
      for (int i = 1; i < n; i++) next[i] = u[i - 1] + u[i];
      real *old = u;
      u = next, next = old;
    }
  }
  report("swap", u, n), report("swap", next, n);
}

static void work_inside_region(void) {
  FILL(table, 1);
#pragma omp target data map(always, tofrom: table) /* split */
  {
    FILL(other, 2);
    const real scale = host_sum(other, N);
#pragma omp target
    for (int i = 0; i < N; i++) table[i] += scale;
  }
  report("inside", table, N);
}

static void sections(int first, int use_device) {
  real *flat = malloc(ROWS * (WIDTH) * sizeof *flat);
#pragma omp target enter data if(use_device) \
    map(alloc: matrix[first:ROWS - first][0:WIDTH], table[first + 1:])
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < WIDTH; j++) flat[AT(i, j)] = matrix[i][j] = i - j;
  ramp(table, N, 9);
  ramp(other, N, 1);
  _Pragma("omp target enter data map(to: flat[0:ROWS * (WIDTH)])") // split
#pragma omp target update if(target update: use_device) device(omp_get_default_device()) \
    to(matrix[first:ROWS - first][0:WIDTH], /* all but the first rows */ \
       table[first + 1:N - first - 1]) // split
  matrix[ROWS - 1][WIDTH - 1] = table[N - 1] = flat[0] = -1;
  report("flat", flat, ROWS * (WIDTH));
  report("matrix", matrix[first], (ROWS - first) * (WIDTH));
  report("table", table + first + 1, N - first - 1);
}

static void guarded(int n) {
  Atom *atoms = malloc(n * sizeof *atoms);
  for (int i = 0; i < n; i++) atoms[i] = (Atom){i, -i % 3};
  ramp(other, N, 1);
#ifdef _OPENMP
#pragma omp target enter data map(to: atoms[0:n]) // split
#endif
  atoms[0].mass = 9;
  report("atoms", &atoms->mass, 2 * n);
}

static void guarded_in_parts(void) {
  ramp(table, N, 1);
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int i = 0; i < N; i++) other[i] = i;
#if ROWS > 1 /* on the device */
#pragma omp target enter data map(to: table) // split
#pragma omp target enter data map(to: other) // split
#endif
  ramp(matrix[0], WIDTH, 1);
  table[0] = other[0] = -1;
#ifdef _OPENMP
#pragma omp target data map(tofrom: matrix) // split
#endif
  {
    ramp(other, N, 2);
#pragma omp target
    matrix[0][1] = table[0] + other[0];
  }
  report("parts", table, N), report("parts", other, N), report("parts", matrix[0], WIDTH);
}

static void members_one_by_one(int n, int parent_is_present) {
  Points p = {n, malloc(n * sizeof(real)), malloc(n * sizeof(real))};
  real sum = 0;
#pragma omp target enter data map(to: p) if(parent_is_present)
  ramp(p.x, n, 1);
  ramp(p.y, n, 2);
#pragma omp target enter data map(to: p, p.x[0:n], p.y[0:n]) // split
  p.x[0] = p.y[0] = -100;
#pragma omp target map(tofrom: sum) map(alloc: p)
  for (int i = 0; i < n; i++) sum += p.x[i] * p.y[i];
#pragma omp target exit data map(release: p.x[0:n], p.y[0:n])
#pragma omp target exit data map(delete: p)
  printf("%.1f\n", sum);
  report("one by one", p.x, n), report("one by one", p.y, n);
}

/* `restrict` allows this call with one array twice, and GCC then counts one reference. */
void read_only_twins(const real *restrict x, const real *restrict y, int n) {
  real host = 0;
#pragma omp target enter data map(to: x[0:n], y[0:n]) // split
  for (int i = 0; i < n; i++) host += x[i] * y[i];
#pragma omp target exit data map(release: x[0:n], y[0:n])
  printf("%.1f\n", host);
}

static void stacked_regions(int n, int m) {
  real(*a)[m] = malloc(sizeof(real[n][m])), *b = malloc(n * m * sizeof *b);
  ramp(a[0], n * m, 1);
  ramp(b, n * m, 2);
#pragma omp target data map(to: a[0:n][0:m]) // split
#pragma omp target data map(tofrom: b[0:n * m]) // split
  { real total = host_sum(b, n * m);
#pragma omp target
    for (int i = 0; i < n * m; i++) b[i] = total + a[0][i % m]; }
  report("stacked", b, n * m);
}

static void swapping_after_work(int n) {
  real *u = calloc(n, sizeof *u), *next = calloc(n, sizeof *next);
#pragma omp target data map(tofrom: u[0:n], next[0:n]) // split
  {
    ramp(other, N, 3);
#pragma omp target
    next[0] = u[1] + 1;
    real *old = u;
    u = next, next = old;
  }
  report("swapped", u, n);
}

static void globals(int n) {
  global_u = malloc(n * sizeof(real));
  global_v = malloc(n * sizeof(real));
  ramp(global_u, n, 1);
  ramp(global_v, n, 2);
#pragma omp target enter data map(to: global_u[0:n], global_v[0:n]) // split
  global_u[0] = -1;
  report("globals", global_u, n), report("globals", global_v, n);
}

static void device_for_each_thread(int n) {
  real sums[2];
  ramp(table, N, 4);
#pragma omp parallel for num_threads(2) default(none) shared(table, sums, n)
  for (int d = 0; d < 2; d++) {
    real sum = 0;
#pragma omp target enter data map(to: table[0:n]) device(d) // split
    real offset = host_sum(table, n);
#pragma omp target map(alloc: table[0:n]) map(tofrom: sum) device(d)
    for (int i = 0; i < n; i++) sum += table[i] + d;
#pragma omp target exit data map(release: table[0:n]) device(d)
    sums[d] = sum + offset;
  }
  printf("%.1f %.1f\n", sums[0], sums[1]);
}

int main(void) {
  allocation_wrapper(N);
  threaded_fills(4 * N);
  restricted(calloc(N, sizeof(real)), other, N);
  structure(N);
  structure_in_one_directive(N);
  swapping(N);
  work_inside_region();
  sections(3, 1);
  sections(0, 0);
  guarded(N);
  guarded_in_parts();
  members_one_by_one(N, 0);
  members_one_by_one(N, 1);
  read_only_twins(table, table, N);
  report("twins", table, N);
  stacked_regions(200, 100);
  swapping_after_work(N);
  globals(N);
  device_for_each_thread(N);
}
