// Ways in which programs communicate. The argument names one. Each message is `doubles` doubles, unless it says more.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { doubles = 100, steps = 20, most_ranks = 64 };

static int rank;
static int ranks;
static int left;
static int right;
static double out[most_ranks * doubles];
static double in[most_ranks * doubles];

static void compute(double seconds) {
  const clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
  while (clock() < end) out[0] += 1;
}

static void persistent(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Recv_init(in, doubles, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(out, doubles, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
  for (int step = 0; step < steps; ++step) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

/// Rank 0 computes for 10 ms a step and the others for 1 ms. They then spin until its message is there.
static void spinning(void) {
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[2];
    MPI_Irecv(in, doubles, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    compute(rank == 0 ? 10e-3 : 1e-3);
    MPI_Isend(out, doubles, MPI_DOUBLE, right, step, MPI_COMM_WORLD, &requests[1]);
    for (int done = 0; done < 2;) {
      int index = 0;
      int flag = 0;
      MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
      done += flag;
    }
  }
}

/// The next step's receive is always posted before this one's is waited for.
static void prefetching(void) {
  MPI_Request requests[2];
  MPI_Irecv(in, doubles, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
  for (int step = 0; step < steps; ++step) {
    MPI_Irecv(in + (size_t)(step + 1) % 2 * doubles, doubles, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
              &requests[(step + 1) % 2]);
    MPI_Send(out, doubles, MPI_DOUBLE, right, 0, MPI_COMM_WORLD);
    MPI_Wait(&requests[step % 2], MPI_STATUS_IGNORE);
  }
  MPI_Cancel(&requests[steps % 2]);
  MPI_Wait(&requests[steps % 2], MPI_STATUS_IGNORE);
}

/// All send before they receive, which works only while messages are eager.
static void unsafe(void) {
  for (int step = 0; step < steps; ++step) {
    MPI_Message message;
    MPI_Send(out, doubles, MPI_DOUBLE, right, 0, MPI_COMM_WORLD);
    MPI_Mprobe(left, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, doubles, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  }
}

static void reporting(void) {
  for (int step = 0; step < steps; ++step) {
    MPI_Sendrecv(out, doubles, MPI_DOUBLE, right, 0, in, doubles, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (rank > 0) MPI_Send(out, doubles, MPI_DOUBLE, 0, 1 + step, MPI_COMM_WORLD);
    for (int other = 1; other < ranks && rank == 0; ++other)
      MPI_Recv(in, doubles, MPI_DOUBLE, MPI_ANY_SOURCE, 1 + step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

/// More ranks take more steps, as a solver may.
static void converging(void) {
  for (int step = 0; step < steps + ranks / 2; ++step) MPI_Bcast(out, doubles, MPI_DOUBLE, ranks - 1, MPI_COMM_WORLD);
}

/// The partners are no neighbours on any grid.
static void scrambled(void) {
  for (int step = 0; step < steps; ++step) {
    for (int bit = 1; bit < ranks; bit *= 2) {
      const int peer = rank ^ bit;
      MPI_Sendrecv(out, doubles, MPI_DOUBLE, peer, 0, in, doubles, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    }
  }
}

static void neighbourhood(void) {
  int sides[2] = {0, 0};
  const int periodic[2] = {1, 1};
  MPI_Comm grid;
  MPI_Dims_create(ranks, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periodic, 0, &grid);
  for (int step = 0; step < steps; ++step)
    MPI_Neighbor_alltoall(out, doubles, MPI_DOUBLE, in, doubles, MPI_DOUBLE, grid);
}

static void collectives(void) {
  int counts[most_ranks];
  int rooms[most_ranks];
  int places[most_ranks];
  for (int other = 0; other < ranks; ++other) {
    counts[other] = other == 0 ? doubles : 0;
    rooms[other] = rank == 0 ? doubles : 0;
    places[other] = other * doubles;
  }
  MPI_Request request;
  MPI_Bcast(out, doubles, MPI_DOUBLE, 1, MPI_COMM_WORLD);
  MPI_Reduce(out, in, 2 * doubles, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Gather(out, doubles, MPI_DOUBLE, in, doubles, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Scatter(out, doubles, MPI_DOUBLE, in, doubles, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Allgather(out, doubles, MPI_DOUBLE, in, doubles, MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Alltoall(out, doubles, MPI_DOUBLE, in, doubles, MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Allreduce(out, in, 3 * doubles, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Alltoallv(out, counts, places, MPI_DOUBLE, in, rooms, places, MPI_DOUBLE, MPI_COMM_WORLD);
}

static void one_sided(void) {
  MPI_Win window;
  double* memory = NULL;
  MPI_Win_allocate(sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&memory, &window);
  out[0] = rank;
  MPI_Win_fence(0, window);
  MPI_Put(out, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
  if (rank == 0) printf("%g\n", *memory);
  MPI_Win_free(&window);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void dying(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 7);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } patterns[] = {{"persistent", persistent},
                  {"spinning", spinning},
                  {"prefetching", prefetching},
                  {"unsafe", unsafe},
                  {"reporting", reporting},
                  {"scrambled", scrambled},
                  {"neighbourhood", neighbourhood},
                  {"collectives", collectives},
                  {"one-sided", one_sided},
                  {"converging", converging},
                  {"dying", dying}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  left = (rank + ranks - 1) % ranks;
  right = (rank + 1) % ranks;
  for (size_t index = 0; index < sizeof patterns / sizeof *patterns; ++index) {
    if (argc > 1 && strcmp(argv[1], patterns[index].name) == 0) patterns[index].run();
  }
  MPI_Finalize();
  return 0;
}
