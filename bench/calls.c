// Two ranks exchange 8 bytes so many times. Prints the seconds of a call, and rank 0's peak memory in kB.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long calls = strtol(argv[1], NULL, 10);
  double out = 0;
  double in = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long call = 0; call < calls; ++call)
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, 1 - rank, 0, &in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const double seconds = MPI_Wtime() - start;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (rank == 0) printf("%g %ld\n", seconds / (double)calls, usage.ru_maxrss);
  MPI_Finalize();
  return 0;
}
