// What each kind of call writes to the log, once it has succeeded.
#pragma once

#include "log.h"

#define HANDLE(handle) ((Number)(intptr_t)(handle))

/// The type is not looked at without elements, as MPI lets it be anything then.
static Number bytes_of(Number count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

static int rank_in(MPI_Comm comm) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

static int size_of(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return size;
}

static void put_address(int peer, int tag) {
  put(peer == MPI_PROC_NULL ? no_rank : (peer == MPI_ANY_SOURCE ? any_rank_or_tag : peer));
  put(tag == MPI_ANY_TAG ? any_rank_or_tag : tag);
}

static void log_message(const char* name, MPI_Comm comm, int peer, int tag, Number bytes) {
  begin_call_on(name, comm);
  put_address(peer, tag);
  put(bytes);
}

static void log_handle(const char* name, Number handle) {
  begin_line(name);
  put(handle);
}

/// In place of the bytes stands whether it took any source.
static void log_received(const char* name, MPI_Comm comm, int source, const MPI_Status* status) {
  log_message(name, comm, source == MPI_PROC_NULL ? source : status->MPI_SOURCE, status->MPI_TAG,
              source == MPI_ANY_SOURCE);
}

/// Writes the call and its communicator, unless that joins two groups.
static int begin_collective(const char* name, MPI_Comm comm) {
  if (is_intercommunicator(comm)) {
    count_other("collectives-between-two-groups");
    return 0;
  }
  begin_call_on(name, comm);
  return 1;
}

/// The requests of a wait or a test as they were before it, and statuses where the program wants none.
typedef struct {
  MPI_Request* requests;
  MPI_Status* statuses;
} Completion;

static Completion begin_completion(int count, const MPI_Request* requests, MPI_Status** statuses, int is_ignored) {
  const size_t room = count > 0 ? count : 1;
  const Completion own = {calloc(room, sizeof(MPI_Request)), is_ignored ? calloc(room, sizeof(MPI_Status)) : NULL};
  if (own.requests == NULL || (is_ignored && own.statuses == NULL)) abort();
  for (int index = 0; index < count; ++index) own.requests[index] = requests[index];
  if (is_ignored) *statuses = own.statuses;
  return own;
}

static void end_completion(Completion own) {
  free(own.requests);
  free(own.statuses);
}

/// `indexes` is null where the first `count` are done.
static void log_completed(const char* name, Completion own, int count, const int* indexes, const MPI_Status* statuses) {
  if (count <= 0) {
    note_poll();
    return;
  }
  begin_call(name);
  for (int done = 0; done < count; ++done) {
    MPI_Request request = own.requests[indexes == NULL ? done : indexes[done]];
    if (request == MPI_REQUEST_NULL) continue;
    int is_cancelled = 0;
    if (the_log.has_cancelled) PMPI_Test_cancelled(&statuses[done], &is_cancelled);
    put(HANDLE(request));
    put(statuses[done].MPI_SOURCE);
    put(statuses[done].MPI_TAG);
    put(is_cancelled);
  }
}

/// The sources and then the destinations of a communicator's topology. The caller frees them.
static int* neighbours_of(MPI_Comm comm, int* sources, int* destinations) {
  int topology = 0;
  int is_weighted = 0;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) PMPI_Cartdim_get(comm, sources);
  if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, rank_in(comm), sources);
  *destinations = *sources *= topology == MPI_CART ? 2 : 1;
  if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(comm, sources, destinations, &is_weighted);
  const int count = *sources + *destinations;
  int* ranks = calloc(2 * (size_t)count + 1, sizeof(int));  // The second half takes the weights.
  if (ranks == NULL) abort();
  if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors(comm, *sources, ranks, ranks + count, *destinations, ranks + *sources,
                              ranks + count + *sources);
    return ranks;
  }
  if (topology == MPI_GRAPH) PMPI_Graph_neighbors(comm, rank_in(comm), *sources, ranks);
  for (int side = 0; topology == MPI_CART && side < *sources; side += 2)
    PMPI_Cart_shift(comm, side / 2, 1, &ranks[side], &ranks[side + 1]);
  for (int index = 0; index < *sources; ++index) ranks[*sources + index] = ranks[index];
  return ranks;
}
