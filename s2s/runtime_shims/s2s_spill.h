/* Device buffers for the private arrays that s2s has moved off the stack. */
#ifndef S2S_SPILL_H
#define S2S_SPILL_H

/* In C it includes nothing, so that it may stand above feature-test macros. */
#ifdef _OPENMP
#ifdef __cplusplus
#include <omp.h>
#else
int omp_get_team_num(void);
int omp_get_thread_num(void);
#endif
#define s2s_spill_team() ((long)omp_get_team_num())
#define s2s_spill_thread() ((long)omp_get_thread_num())
#else
#define s2s_spill_team() 0L
#define s2s_spill_thread() 0L
#endif

/* The program may have macros with these names. */
#pragma push_macro("teams")
#pragma push_macro("threads")
#pragma push_macro("slots")
#undef teams
#undef threads
#undef slots

#define s2s_spill_slot(threads) (s2s_spill_team() * (threads) + s2s_spill_thread())

/* Iterations that run together under safelen(32) get different lanes. */
#define s2s_spill_lane(iteration) ((long)(iteration) & 31)
#define s2s_spill_max(a, b) ((a) > (b) ? (a) : (b))

enum { S2S_SPILL_ANY = -1000 }; /* a number or a device that the program leaves open */

typedef struct s2s_spill_buffer {
  int teams, threads; /* the launch must stay within these */
  long slots;         /* teams * threads */
  char *host, *next;  /* the host's side of the mapping, and its part not yet taken */
  void *device_memory;
  long capacity;
  int device, in_use;
  struct s2s_spill_buffer *older;
} s2s_spill_buffer;

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes that one copy of an array occupies, padded so that the next is aligned. */
long s2s_spill_bytes(long elements, long element_size);

/* A buffer on `device` that no other launch holds, with `bytes` for each thread, and no more slots
   than a loop of `trips` can use. `least_threads` is the largest num_threads clause. Stops the
   program if memory runs out. */
s2s_spill_buffer *s2s_spill_reserve(const char *kernel, long bytes, long trips, int teams,
                                    int threads, int least_threads, int device);

/* The same, for a launch that leaves all that open, and for one without a count of trips. */
s2s_spill_buffer *s2s_spill_open(const char *kernel, long bytes, long trips);
s2s_spill_buffer *s2s_spill_acquire(const char *kernel, long bytes, int teams, int threads,
                                    int least_threads, int device);

int s2s_spill_teams(const s2s_spill_buffer *buffer);
int s2s_spill_threads(const s2s_spill_buffer *buffer);
long s2s_spill_slots(const s2s_spill_buffer *buffer);

/* The buffer's next part, with `bytes` for each thread. */
char *s2s_spill_take(s2s_spill_buffer *buffer, long bytes);

void s2s_spill_release(s2s_spill_buffer *buffer);

/* The same, once the `nowait` kernel that has depend(out: buffer[0]) is done. */
void s2s_spill_release_later(s2s_spill_buffer *buffer);

#ifdef __cplusplus
}
#endif

#pragma pop_macro("slots")
#pragma pop_macro("threads")
#pragma pop_macro("teams")

#endif
