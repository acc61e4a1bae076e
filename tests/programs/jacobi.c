// A 2D Jacobi solver with walls. Arguments: the side of the whole grid, the steps, and the exit status.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double sweep(const double* old, double* next, int rows, int columns) {
  double change = 0;
  const int width = columns + 2;
  for (int row = 1; row <= rows; ++row) {
    for (int at = row * width + 1; at <= row * width + columns; ++at) {
      next[at] = (old[at - 1] + old[at + 1] + old[at - width] + old[at + width] + 1) / 4;
      change += (next[at] - old[at]) * (next[at] - old[at]);
    }
  }
  return change;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int settings[3] = {0};
  for (int index = 1; index < argc && index <= 3; ++index) settings[index - 1] = (int)strtol(argv[index], NULL, 10);
  MPI_Bcast(settings, 3, MPI_INT, 0, MPI_COMM_WORLD);
  int rank = 0;
  int ranks = 0;
  int sides[2] = {0, 0};
  const int walls[2] = {0, 0};
  MPI_Comm grid;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, walls, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  int peers[4];
  MPI_Cart_shift(grid, 0, 1, &peers[0], &peers[1]);
  MPI_Cart_shift(grid, 1, 1, &peers[2], &peers[3]);

  const int rows = settings[0] / sides[0];
  const int columns = settings[0] / sides[1];
  const int width = columns + 2;
  const size_t cells = (size_t)(rows + 2) * width;
  double* both = calloc(2 * cells, sizeof(double));
  MPI_Datatype types[2];
  MPI_Type_contiguous(columns, MPI_DOUBLE, &types[0]);
  MPI_Type_vector(rows, 1, width, MPI_DOUBLE, &types[1]);
  MPI_Type_commit(&types[0]);
  MPI_Type_commit(&types[1]);
  const int ghosts[4] = {1, (rows + 1) * width + 1, width, width + columns + 1};
  const int edges[4] = {width + 1, rows * width + 1, width + 1, width + columns};

  double residual = 0;
  for (int step = 0; step < settings[1]; ++step) {
    double* old = both + step % 2 * cells;
    MPI_Request requests[8];
    for (int side = 0; side < 4; ++side)
      MPI_Irecv(old + ghosts[side], 1, types[side / 2], peers[side], step, grid, &requests[side]);
    for (int side = 0; side < 4; ++side)
      MPI_Isend(old + edges[side], 1, types[side / 2], peers[side], step, grid, &requests[4 + side]);
    MPI_Status statuses[8];
    MPI_Waitall(8, requests, statuses);
    const double change = sweep(old, both + (step + 1) % 2 * cells, rows, columns);
    if (step % 10 == 9) MPI_Allreduce(&change, &residual, 1, MPI_DOUBLE, MPI_SUM, grid);
  }
  if (rank == 0) printf("residual %.9e\n", residual);
  free(both);
  MPI_Finalize();
  return rank == 0 ? settings[2] : 0;
}
