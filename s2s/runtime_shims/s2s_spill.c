/* Device buffers for the private arrays that s2s has moved off the stack.

   A buffer is host memory with device memory associated to it, so a kernel finds it through an
   ordinary map clause, on the device or after falling back to the host. Where the kernel runs on
   the device, the host's pages are never touched. Buffers are kept for later launches. */
#undef teams
#undef threads
#undef slots
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200112L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
/* LLVM has these in libomptarget, which a host-only build does not link. */
#pragma weak omp_target_alloc
#pragma weak omp_target_free
#pragma weak omp_target_associate_ptr
#pragma weak omp_target_disassociate_ptr
#endif

#include "s2s_spill.h"

enum { ALIGNMENT = 128, DEFAULT_MIB = 1024, MOST_TEAMS = 1024, MOST_IN_FLIGHT = 4 };

#ifdef __clang__
enum { GPU_THREADS = 128 };
#else
enum { GPU_THREADS = 8 }; /* each is a warp */
#endif

static const double TOO_LARGE = 3e14; /* no machine has it, and sums of it do not overflow */
static s2s_spill_buffer *newest;

static void fail(const char *kernel, double bytes, const s2s_spill_buffer *launch,
                 const char *where) {
  fprintf(stderr,
          "s2s: %s: cannot allocate %.0f bytes of %s memory for the private arrays of %d teams of "
          "%d threads; lower num_teams, thread_limit or S2S_SPILL_MIB\n",
          kernel, bytes, where, launch->teams, launch->threads);
  exit(EXIT_FAILURE);
}

static int is_accelerator(int device) {
#ifdef _OPENMP
  return omp_target_alloc && device >= 0 && device < omp_get_num_devices();
#else
  (void)device;
  return 0;
#endif
}

/* How many of `slots` each of `among` gets; no more than it takes to cover `trips`. */
static int share(double slots, long trips, int among, int most) {
  double value = slots / among, enough = ((double)trips - 1) / among + 1;
  if (trips != S2S_SPILL_ANY && enough < value) value = enough;
  return value < 1 ? 1 : value > most ? most : (int)value;
}

/* Fill in what the program leaves open, so that the buffer stays within its budget. */
static void choose_shape(s2s_spill_buffer *launch, long bytes, long trips, int least_threads) {
  const char *setting = getenv("S2S_SPILL_MIB");
  double mib = setting && atof(setting) > 0 ? atof(setting) : (double)DEFAULT_MIB;
  double slots = mib * 1024 * 1024 / (double)bytes;
  int teams = 1, threads = 1;
#ifdef _OPENMP
  if (launch->device == S2S_SPILL_ANY) launch->device = omp_get_default_device();
  teams = is_accelerator(launch->device) ? (int)MOST_TEAMS : 1;
  threads = is_accelerator(launch->device) ? (int)GPU_THREADS : omp_get_max_threads();
  if (omp_get_max_teams() > 0) teams = omp_get_max_teams();
  if (omp_get_teams_thread_limit() > 0) threads = omp_get_teams_thread_limit();
#endif
  if (launch->threads == S2S_SPILL_ANY) {
    launch->threads = share(slots, trips, s2s_spill_max(1, launch->teams), threads);
    if (launch->threads < least_threads) launch->threads = least_threads;
  }
  if (launch->teams == S2S_SPILL_ANY) launch->teams = share(slots, trips, launch->threads, teams);
}

static void discard_memory(s2s_spill_buffer *buffer) {
#ifdef _OPENMP
  if (buffer->device_memory) {
    omp_target_disassociate_ptr(buffer->host, buffer->device);
    omp_target_free(buffer->device_memory, buffer->device);
  }
#endif
  free(buffer->host);
  buffer->device_memory = buffer->host = NULL;
}

static void allocate_memory(s2s_spill_buffer *buffer, const char *kernel, double bytes) {
  void *host = NULL;
  if (bytes >= TOO_LARGE || posix_memalign(&host, ALIGNMENT, (size_t)bytes))
    fail(kernel, bytes, buffer, "host");
  buffer->host = (char *)host;
  buffer->capacity = (long)bytes;
#ifdef _OPENMP
  if (!is_accelerator(buffer->device)) return;
  char *memory = (char *)omp_target_alloc((size_t)buffer->capacity + ALIGNMENT, buffer->device);
  if (!memory) fail(kernel, bytes, buffer, "device");
  size_t padding = -(uintptr_t)memory % ALIGNMENT;
  if (omp_target_associate_ptr(buffer->host, memory, (size_t)buffer->capacity, padding,
                               buffer->device))
    omp_target_free(memory, buffer->device); /* the device shares the host's memory */
  else
    buffer->device_memory = memory;
#endif
}

/* The device's largest idle buffer, or else a new one without memory. */
static s2s_spill_buffer *claim(int device) {
  s2s_spill_buffer *best = NULL;
#pragma omp critical(s2s_spill)
  {
    for (s2s_spill_buffer *each = newest; each; each = each->older)
      if (!each->in_use && each->device == device && (!best || each->capacity > best->capacity))
        best = each;
    if (!best && (best = (s2s_spill_buffer *)calloc(1, sizeof *best))) {
      best->device = device;
      best->older = newest;
      newest = best;
    }
    if (best) best->in_use = 1;
  }
  return best;
}

long s2s_spill_bytes(long elements, long element_size) {
  double bytes = s2s_spill_max(1, (double)elements * (double)element_size);
  return ((long)(bytes < TOO_LARGE ? bytes : TOO_LARGE) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

s2s_spill_buffer *s2s_spill_reserve(const char *kernel, long bytes, long trips, int teams,
                                    int threads, int least_threads, int device) {
  s2s_spill_buffer launch;
  launch.teams = teams;
  launch.threads = threads;
  launch.device = device;
  choose_shape(&launch, bytes, trips, least_threads);
  if (launch.teams < 1 || launch.threads < 1) {
    fprintf(stderr, "s2s: %s: the numbers of teams and threads must be positive\n", kernel);
    exit(EXIT_FAILURE);
  }
  double total = (double)bytes * launch.teams * launch.threads;
  s2s_spill_buffer *buffer = claim(launch.device);
  if (!buffer) fail(kernel, total, &launch, "host");
  buffer->teams = launch.teams;
  buffer->threads = launch.threads;
  buffer->slots = (long)launch.teams * launch.threads;
  if ((double)buffer->capacity < total) {
    discard_memory(buffer);
    allocate_memory(buffer, kernel, total);
  }
  buffer->next = buffer->host;
  return buffer;
}

s2s_spill_buffer *s2s_spill_open(const char *kernel, long bytes, long trips) {
  return s2s_spill_reserve(kernel, bytes, trips, S2S_SPILL_ANY, S2S_SPILL_ANY, 1, S2S_SPILL_ANY);
}

s2s_spill_buffer *s2s_spill_acquire(const char *kernel, long bytes, int teams, int threads,
                                    int least_threads, int device) {
  return s2s_spill_reserve(kernel, bytes, S2S_SPILL_ANY, teams, threads, least_threads, device);
}

int s2s_spill_teams(const s2s_spill_buffer *buffer) { return buffer->teams; }
int s2s_spill_threads(const s2s_spill_buffer *buffer) { return buffer->threads; }
long s2s_spill_slots(const s2s_spill_buffer *buffer) { return buffer->slots; }

char *s2s_spill_take(s2s_spill_buffer *buffer, long bytes) {
  char *part = buffer->next;
  buffer->next += bytes * buffer->slots;
  return part;
}

void s2s_spill_release(s2s_spill_buffer *buffer) {
#pragma omp critical(s2s_spill)
  buffer->in_use = 0;
}

void s2s_spill_release_later(s2s_spill_buffer *buffer) {
  int in_flight = 0;
#pragma omp critical(s2s_spill)
  for (s2s_spill_buffer *each = newest; each; each = each->older)
    in_flight += each->in_use && each->device == buffer->device;
#pragma omp task depend(in : buffer[0]) firstprivate(buffer)
  s2s_spill_release(buffer);
  /* A loop of launches must not run ahead of the device, taking a new buffer for each. */
  if (in_flight >= MOST_IN_FLIGHT) {
#pragma omp taskwait
  }
}
