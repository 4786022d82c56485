/* Linked with --wrap=main. Stops unless kernels reach a device, and times the program without the
   device's start. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int __real_main(int, char **);
static double start;

static void report(void) { fprintf(stderr, "bundle-seconds %.6f\n", omp_get_wtime() - start); }

int __wrap_main(int count, char **words) {
  int on_host = 1;
#ifdef CPU_DEVICE /* It runs the host's code, so only its own memory tells it apart. */
  on_host = 0;
#pragma omp target map(to: on_host)
  on_host = 1;
#else
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
#endif
  if (on_host) return 77;
  atexit(report);
  start = omp_get_wtime();
  return __real_main(count, words);
}
