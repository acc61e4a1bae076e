/* A 2D Jacobi solver to try `overlapsim record` on. It prints its ranks and its time per step, as a row of CSV. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048, STEPS = 200, STEPS_PER_RESIDUAL = 10 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks, split[2] = {0, 0}, periodic[2] = {0, 0}, peers[4];
  MPI_Comm grid;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, split);
  MPI_Cart_create(MPI_COMM_WORLD, 2, split, periodic, 0, &grid);
  MPI_Cart_shift(grid, 0, 1, &peers[0], &peers[1]);
  MPI_Cart_shift(grid, 1, 1, &peers[2], &peers[3]);
  const int rows = SIDE / split[0], columns = SIDE / split[1];
  double* u = calloc(rows * columns, sizeof(double));
  double* next = calloc(rows * columns, sizeof(double));
  static double sent[4][SIDE], received[4][SIDE]; /* Packing and sweeping the edges are left out. */

  const double start = MPI_Wtime();
  for (int step = 1; step <= STEPS; ++step) {
    MPI_Request requests[8];
    for (int side = 0; side < 4; ++side) {
      const int length = side < 2 ? columns : rows;
      MPI_Irecv(received[side], length, MPI_DOUBLE, peers[side], 0, grid, &requests[side]);
      MPI_Isend(sent[side], length, MPI_DOUBLE, peers[side], 0, grid, &requests[4 + side]);
    }
    for (int at = columns; at < (rows - 1) * columns; ++at)
      next[at] = (u[at - 1] + u[at + 1] + u[at - columns] + u[at + columns] + 1) / 4;
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    double residual = next[columns] - u[columns];
    if (step % STEPS_PER_RESIDUAL == 0) MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, grid);
    double* old = u;
    u = next;
    next = old;
  }
  if (rank == 0) printf("%d,%g\n", ranks, (MPI_Wtime() - start) / STEPS);
  free(u);
  free(next);
  MPI_Finalize();
}
