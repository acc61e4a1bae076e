// A library for LD_PRELOAD that writes down a program's MPI calls, and the CPU time between them.
//
// It takes the place of both MPI_Send and PMPI_Send, and so on. The Fortran layers of Open MPI and MPICH call one of
// those two, so mpif.h, `use mpi` and `use mpi_f08` need no wrappers of their own.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include "lines.h"

#define TEXT(name) #name
#define ITEMS(...) __VA_ARGS__

static void* next_function(void** known, const char* name) {
  if (*known == NULL) *known = dlsym(RTLD_NEXT, name);
  return *known;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define REAL(name) ((__typeof__(&PMPI_##name))next_function(&real, TEXT(PMPI_##name)))
#define ALSO_PROFILED(name) extern __typeof__(MPI_##name) PMPI_##name __attribute__((alias(TEXT(MPI_##name))));

#define WRAP_AROUND(name, parameters, arguments, before, line, after)     \
  int MPI_##name parameters {                                             \
    static void* real;                                                    \
    if (!enter(__builtin_return_address(0))) return REAL(name) arguments; \
    before;                                                               \
    const int result = REAL(name) arguments;                              \
    take_log();                                                           \
    if (result == MPI_SUCCESS) {                                          \
      line;                                                               \
    } else {                                                              \
      count_other("calls-that-failed");                                   \
    }                                                                     \
    after;                                                                \
    leave();                                                              \
    return result;                                                        \
  }                                                                       \
  ALSO_PROFILED(name)

#define WRAP(name, parameters, arguments, line) WRAP_AROUND(name, parameters, arguments, , line, )
#define WITH_STATUS      \
  MPI_Status own_status; \
  if (status == MPI_STATUS_IGNORE) status = &own_status

/// With another library's handles the wrappers would crash the program, so it is better not begun.
static void check_library(void) {
  static char version[1 << 14];
  int length = 0;
  PMPI_Get_library_version(version, &length);
#ifdef OPEN_MPI
  const int is_open_mpi = 1;
#else
  const int is_open_mpi = 0;
#endif
  if (is_open_mpi == (strstr(version, "Open MPI") != NULL || strstr(version, "Spectrum") != NULL)) return;
  version[strcspn(version, "\n,")] = 0;
  fprintf(stderr, "overlapsim: the program uses another MPI than the recorder (%s): name its compiler with --mpicc\n",
          version);
  _exit(EXIT_FAILURE);
}

#define WRAP_INIT(name, parameters, arguments)  \
  int MPI_##name parameters {                   \
    static void* real;                          \
    if (is_inside) return REAL(name) arguments; \
    check_library();                            \
    is_inside = 1;                              \
    const int result = REAL(name) arguments;    \
    is_inside = 0;                              \
    if (result == MPI_SUCCESS) open_log();      \
    return result;                              \
  }                                             \
  ALSO_PROFILED(name)

// NOLINTEND(bugprone-macro-parentheses)

WRAP_INIT(Init, (int* argc, char*** argv), (argc, argv))
WRAP_INIT(Init_thread, (int* argc, char*** argv, int required, int* provided), (argc, argv, required, provided))

int MPI_Finalize(void) {
  static void* real;
  if (enter(__builtin_return_address(0))) {
    take_log();
    close_log();
    leave();
  }
  return REAL(Finalize)();
}
ALSO_PROFILED(Finalize)

#include "others.h"
#include "requests.h"

#define COUNT int
#define OFFSET int
#define SIZED(name) name
#include "transfers.h"

#if MPI_VERSION >= 4
#undef COUNT
#undef OFFSET
#undef SIZED
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#define SIZED(name) name##_c
#include "transfers.h"
#endif
