/* Host-to-device copies on a helper thread, for code rewritten by s2s. */
#ifndef S2S_TRANSFER_H
#define S2S_TRANSFER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The calling thread's default device. */
#define S2S_DEFAULT_DEVICE (-0x7fffffff)

typedef enum {
  S2S_MAP,        /* target enter data map(to:) */
  S2S_MAP_ALWAYS, /* target enter data map(always, to:) */
  S2S_UPDATE      /* target update to() */
} s2s_motion;

/* A handle. s2s_transfer_mod.f90 mirrors its layout. */
typedef struct {
  const void *s2s_start;
  size_t s2s_bytes; /* 0: there is nothing to wait for or to release */
  int s2s_device;
  struct s2s_job *s2s_pending;
} s2s_copy;

/* Like the directive, an issue may be given memory that is not set yet. GCC would warn. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__NVCOMPILER)
#define S2S_MAY_BE_UNSET(argument) __attribute__((__access__(__none__, argument)))
#else
#define S2S_MAY_BE_UNSET(argument)
#endif

/* Start a copy. The memory must not change until s2s_wait has returned. */
s2s_copy s2s_issue(s2s_motion, const void *, size_t, int) S2S_MAY_BE_UNSET(2);

/* The same for a section whose base pointer, given by its address, may itself be mapped, or
 * may point below the section. */
s2s_copy s2s_issue_via(s2s_motion, const void *, size_t, int, const volatile void *)
    S2S_MAY_BE_UNSET(2) S2S_MAY_BE_UNSET(5);

/* The handle for a directive whose `if` clause is false. */
s2s_copy s2s_no_copy(void);

void s2s_wait(s2s_copy *);

/* The same for several: their number, and then the address of each handle. */
void s2s_wait_all(int, ...);

/* Drop the reference that a map took. */
void s2s_release(s2s_copy *);

/* The same, but copy the data back if that was the last reference. */
void s2s_release_from(s2s_copy *);

#ifdef __cplusplus
}
#endif

#endif
