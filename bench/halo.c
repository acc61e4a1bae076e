/* The work of halo.json, for SMPI: a non-blocking 6-neighbour halo behind 1 ms of compute with 10% jitter. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { face_bytes = 1000000, faces = 6 };

static int neighbour(int rank, int side, int axis, int shift) {
  int stride = 1;
  for (int before = 0; before < axis; ++before) stride *= side;
  const int place = rank / stride % side;
  return rank + ((place + shift + side) % side - place) * stride;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int side = atoi(argv[1]);
  const int steps = atoi(argv[2]);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  unsigned short state[3] = {(unsigned short)(rank * 40503U), (unsigned short)(rank >> 16), (unsigned short)rank};
  for (int warm_up = 0; warm_up < 3; ++warm_up) erand48(state);
  char* buffer = SMPI_SHARED_MALLOC(face_bytes);

  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[2 * faces];
    for (int face = 0; face < faces; ++face) {
      const int shift = face % 2 == 0 ? 1 : -1;
      MPI_Irecv(buffer, face_bytes, MPI_BYTE, neighbour(rank, side, face / 2, -shift), face, MPI_COMM_WORLD,
                &requests[face]);
      MPI_Isend(buffer, face_bytes, MPI_BYTE, neighbour(rank, side, face / 2, shift), face, MPI_COMM_WORLD,
                &requests[faces + face]);
    }
    smpi_execute_flops(1e6 * (1 + 0.1 * erand48(state)));
    MPI_Waitall(2 * faces, requests, MPI_STATUSES_IGNORE);
  }
  printf("%.9f\n", MPI_Wtime() - start);
  SMPI_SHARED_FREE(buffer);
  MPI_Finalize();
  return 0;
}
