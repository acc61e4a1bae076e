// The log of one rank: its clocks, its buffer, and the communicators and call sites that it has named.
// docs/recording.md has the format. The recorder keeps nothing for each request or message, so its memory is fixed.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
  buffer_bytes = 1 << 16,
  longest_word = 400,
  most_sites = 1 << 12,
  /// A shorter time between a test that failed and the next call is a busy wait, and no compute.
  spinning_nanoseconds = 5000,
  clock_trials = 200,
  no_rank = -1,
  any_rank_or_tag = -2
};

typedef long long Number;

static struct {
  int file;  ///< Negative while nothing is recorded.
  size_t used;
  char buffer[buffer_bytes];
  pthread_mutex_t lock;
  int communicator_key;
  int communicators;
  int sites;
  const void* site_addresses[most_sites];
  int callers;
  int has_cancelled;

  Number process_clock;  ///< When the last call ended.
  Number clock_cost;
  Number work;  ///< Since the last call that was written.
  Number polls;
  int was_poll;
  Number all_work;
  Number callers_work;
} the_log = {.file = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

static __thread int is_inside;
static __thread Number entered_at;
static __thread Number left_at;
static __thread const void* call_site;

static Number cpu_time(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void give_up(const char* what) {
  fprintf(stderr, "overlapsim: the recording of a rank ends here, and the program goes on: %s: %s\n", what,
          strerror(errno));
  the_log.file = -1;
}

static void flush_log(void) {
  const int callers_errno = errno;
  for (size_t done = 0; done < the_log.used && the_log.file >= 0;) {
    const ssize_t written = write(the_log.file, the_log.buffer + done, the_log.used - done);
    if (written >= 0) done += written;
    if (written < 0 && errno != EINTR) give_up("cannot write");
  }
  the_log.used = 0;
  errno = callers_errno;
}

static void put_word(char separator, const char* word) {
  if (the_log.used + longest_word + 1 > buffer_bytes) flush_log();
  the_log.buffer[the_log.used++] = separator;
  for (int index = 0; word[index] != 0 && index < longest_word; ++index) the_log.buffer[the_log.used++] = word[index];
}

static void put(Number number) {
  char digits[24] = {0};
  char* first = digits + sizeof digits - 1;
  for (Number rest = number; rest != 0 || *first == 0; rest /= 10) *--first = (char)('0' + llabs(rest % 10));
  if (number < 0) *--first = '-';
  put_word(' ', first);
}

static void begin_line(const char* name) { put_word('\n', name); }

static void count_other(const char* name) {
  begin_line("other");
  put_word(' ', name);
}

/// 0 once the table is half full. A site in MPI's own Fortran layer gets no name.
static int site_number(void) {
  size_t slot = (uintptr_t)call_site % (most_sites - 1) + 1;
  while (the_log.site_addresses[slot] != NULL && the_log.site_addresses[slot] != call_site)
    slot = slot % (most_sites - 1) + 1;
  if (the_log.site_addresses[slot] == call_site) return (int)slot;
  if (the_log.sites >= most_sites / 2) return 0;
  ++the_log.sites;
  the_log.site_addresses[slot] = call_site;
  Dl_info place;
  if (dladdr(call_site, &place) != 0 && place.dli_sname != NULL && strstr(place.dli_fname, "libmpi") == NULL) {
    begin_line("site");
    put((Number)slot);
    put_word(' ', place.dli_sname);
  }
  return (int)slot;
}

static void begin_call(const char* name) {
  const int site = site_number();
  const Number work = the_log.work > 0 ? the_log.work : 0;
  begin_line(name);
  put(work);
  put(the_log.polls);
  put(site);
  the_log.work -= work;
  the_log.all_work += work;
  the_log.polls = 0;
}

static void note_poll(void) { the_log.was_poll = 1; }

static int is_intercommunicator(MPI_Comm comm) {
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  return is_inter;
}

/// A communicator is written when it is first used, however it was made. Its number lives and dies with it.
static Number communicator_number(MPI_Comm comm) {
  void* known = NULL;
  int is_known = 0;
  PMPI_Comm_get_attr(comm, the_log.communicator_key, (void*)&known, &is_known);
  if (is_known) return (intptr_t)known;
  const intptr_t number = the_log.communicators++;
  PMPI_Comm_set_attr(comm, the_log.communicator_key, (void*)number);  // NOLINT(performance-no-int-to-ptr)
  MPI_Group world;
  MPI_Group peers;
  int size = 0;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  is_intercommunicator(comm) ? PMPI_Comm_remote_group(comm, &peers) : PMPI_Comm_group(comm, &peers);
  PMPI_Group_size(peers, &size);
  begin_line("comm");
  put(number);
  for (int place = 0; place < size; ++place) {
    int rank = 0;
    PMPI_Group_translate_ranks(peers, 1, &place, world, &rank);
    put(rank == MPI_UNDEFINED ? no_rank : rank);
  }
  PMPI_Group_free(&peers);
  PMPI_Group_free(&world);
  return number;
}

static void begin_call_on(const char* name, MPI_Comm comm) {
  const Number number = communicator_number(comm);
  begin_call(name);
  put(number);
}

/// False for a call that MPI makes itself, or while nothing is recorded.
static int enter(const void* site) {
  if (is_inside || the_log.file < 0) return 0;
  is_inside = 1;
  call_site = site;
  __atomic_add_fetch(&the_log.callers, 1, __ATOMIC_RELAXED);
  entered_at = cpu_time(CLOCK_THREAD_CPUTIME_ID);
  return 1;
}

/// Compute is the CPU time of all threads, less that of the callers inside MPI, where they may only spin. Takes the
/// lock.
static void take_log(void) {
  const Number now = cpu_time(CLOCK_THREAD_CPUTIME_ID);
  pthread_mutex_lock(&the_log.lock);
  const Number process_clock = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
  const Number work = process_clock - the_log.process_clock - (now - entered_at) - the_log.clock_cost;
  if (!the_log.was_poll || work >= spinning_nanoseconds) {
    the_log.work += work;
    the_log.polls += the_log.was_poll;
    the_log.callers_work += entered_at - left_at;
  }
  the_log.was_poll = 0;
  the_log.process_clock = process_clock;
  left_at = now;
}

static void leave(void) {
  if (__atomic_sub_fetch(&the_log.callers, 1, __ATOMIC_RELAXED) > 0) count_other("calls-from-two-threads-at-once");
  pthread_mutex_unlock(&the_log.lock);
  is_inside = 0;
}

/// The least that reading the clocks adds to the time between two calls.
static void measure_clock_cost(void) {
  Number least = INT64_MAX;
  for (int trial = 0; trial < clock_trials; ++trial) {
    the_log.work = 0;
    enter(NULL);
    take_log();
    leave();
    if (the_log.work < least) least = the_log.work;
  }
  the_log.clock_cost = least;
  the_log.work = the_log.callers_work = 0;
}

/// The log goes beside this library, so that the ranks need no setting but LD_PRELOAD.
static void open_log(void) {
  int rank = 0;
  int ranks = 0;
  Dl_info library;
  char* path = NULL;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (dladdr(&the_log, &library) == 0) return;
  const int folder_length = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
  if (asprintf(&path, "%.*s/../rank-%d.txt", folder_length, library.dli_fname, rank) < 0) return;
  the_log.file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (the_log.file < 0) give_up(errno == EEXIST ? "a folder holds one MPI job, and this is a second" : path);
  free(path);
  if (the_log.file < 0) return;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &the_log.communicator_key, NULL);
  begin_line("overlapsim-recording 1");
  put(rank);
  put(ranks);
  flush_log();
  measure_clock_cost();
}

static void close_log(void) {
  begin_call("end");
  put(the_log.all_work);
  put(the_log.callers_work);
  begin_line("");
  flush_log();
  if (the_log.file >= 0 && close(the_log.file) != 0) give_up("cannot write");
  the_log.file = -1;
}
