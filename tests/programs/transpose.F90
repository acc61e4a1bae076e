! A ring of halos and a transpose along the rows of a grid of ranks, on a fixed problem.
! It is built with each of MPI's three Fortran interfaces.
program transpose
#if defined(F08)
  use mpi_f08
#elif defined(F90)
  use mpi
#endif
  implicit none
#if defined(F08)
  type(MPI_Comm) :: row
#else
#if !defined(F90)
  include 'mpif.h'
#endif
  integer :: row
#endif
  integer, parameter :: points = 995328, halo = 100, steps = 12
  integer :: rank, ranks, sides(2), step, block, fault
  double precision, allocatable :: field(:), moved(:)
  double precision :: total(1), own(1)

  call MPI_Init(fault)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, fault)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, fault)
  sides = 0
  call MPI_Dims_create(ranks, 2, sides, fault)
  call MPI_Comm_split(MPI_COMM_WORLD, rank / sides(2), rank, row, fault)
  allocate(field(points / ranks), moved(points / ranks))
  field = rank
  block = points / ranks / sides(2)
  do step = 1, steps
    call MPI_Sendrecv(field, halo, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), 0, moved, halo, MPI_DOUBLE_PRECISION, &
                      MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, fault)
    call MPI_Alltoall(field, block, MPI_DOUBLE_PRECISION, moved, block, MPI_DOUBLE_PRECISION, row, fault)
    field = sqrt(moved + step)
  end do
  own = sum(field)
  call MPI_Reduce(own, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD, fault)
  if (rank == 0) print '(es15.8)', total
  call MPI_Finalize(fault)
end program
