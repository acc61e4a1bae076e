// Calls that a graph cannot say. Each is counted by name, and its time is no compute.
#pragma once

// All their arguments are integers or pointers, and none has more than 13. So one wrapper passes on any of them.
// clang-format off
#define ANY_PARAMETERS (void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h, void* i, void* j, void* k, void* l, void* m)
#define ANY_ARGUMENTS (a, b, c, d, e, f, g, h, i, j, k, l, m)
// clang-format on

typedef int(*AnyCall) ANY_PARAMETERS;

#define OTHER(name)                                                        \
  int other_##name ANY_PARAMETERS __asm__(TEXT(MPI_##name));               \
  int other_##name ANY_PARAMETERS {                                        \
    static void* real;                                                     \
    const AnyCall call = (AnyCall)next_function(&real, TEXT(PMPI_##name)); \
    if (!enter(NULL)) return call ANY_ARGUMENTS;                           \
    const int result = call ANY_ARGUMENTS;                                 \
    take_log();                                                            \
    count_other(TEXT(MPI_##name));                                         \
    leave();                                                               \
    return result;                                                         \
  }                                                                        \
  int profiled_##name ANY_PARAMETERS __asm__(TEXT(PMPI_##name)) __attribute__((alias(TEXT(MPI_##name))));

#if MPI_VERSION >= 4
#define SIZED_OTHER(name) OTHER(name) OTHER(name##_c)
#else
#define SIZED_OTHER(name) OTHER(name)
#endif

// clang-format off
SIZED_OTHER(Win_create) SIZED_OTHER(Win_allocate) SIZED_OTHER(Win_allocate_shared) SIZED_OTHER(Put) SIZED_OTHER(Get)
SIZED_OTHER(Accumulate) SIZED_OTHER(Get_accumulate) SIZED_OTHER(Rput) SIZED_OTHER(Rget) SIZED_OTHER(Raccumulate)
SIZED_OTHER(Rget_accumulate)
OTHER(Win_create_dynamic) OTHER(Win_free) OTHER(Win_fence) OTHER(Win_start) OTHER(Win_complete) OTHER(Win_post)
OTHER(Win_wait) OTHER(Win_test) OTHER(Win_lock) OTHER(Win_unlock) OTHER(Win_lock_all) OTHER(Win_unlock_all)
OTHER(Win_flush) OTHER(Win_flush_all) OTHER(Win_flush_local) OTHER(Win_flush_local_all) OTHER(Win_sync)
OTHER(Fetch_and_op) OTHER(Compare_and_swap)

SIZED_OTHER(File_read) SIZED_OTHER(File_read_all) SIZED_OTHER(File_read_at) SIZED_OTHER(File_read_at_all)
SIZED_OTHER(File_read_shared) SIZED_OTHER(File_read_ordered) SIZED_OTHER(File_read_all_begin)
SIZED_OTHER(File_read_at_all_begin) SIZED_OTHER(File_read_ordered_begin) SIZED_OTHER(File_iread)
SIZED_OTHER(File_iread_all) SIZED_OTHER(File_iread_at) SIZED_OTHER(File_iread_at_all) SIZED_OTHER(File_iread_shared)
SIZED_OTHER(File_write) SIZED_OTHER(File_write_all) SIZED_OTHER(File_write_at) SIZED_OTHER(File_write_at_all)
SIZED_OTHER(File_write_shared) SIZED_OTHER(File_write_ordered) SIZED_OTHER(File_write_all_begin)
SIZED_OTHER(File_write_at_all_begin) SIZED_OTHER(File_write_ordered_begin) SIZED_OTHER(File_iwrite)
SIZED_OTHER(File_iwrite_all) SIZED_OTHER(File_iwrite_at) SIZED_OTHER(File_iwrite_at_all)
SIZED_OTHER(File_iwrite_shared)
OTHER(File_open) OTHER(File_close) OTHER(File_sync) OTHER(File_set_view) OTHER(File_set_size) OTHER(File_preallocate)
OTHER(File_seek_shared) OTHER(File_read_all_end) OTHER(File_read_at_all_end) OTHER(File_read_ordered_end)
OTHER(File_write_all_end) OTHER(File_write_at_all_end) OTHER(File_write_ordered_end)

OTHER(Comm_spawn) OTHER(Comm_spawn_multiple) OTHER(Comm_accept) OTHER(Comm_connect) OTHER(Comm_join)
OTHER(Comm_disconnect) OTHER(Comm_idup) OTHER(Comm_create_group) OTHER(Intercomm_create) OTHER(Intercomm_merge)

#if MPI_VERSION >= 4
SIZED_OTHER(Bcast_init) SIZED_OTHER(Gather_init) SIZED_OTHER(Gatherv_init) SIZED_OTHER(Scatter_init)
SIZED_OTHER(Scatterv_init) SIZED_OTHER(Allgather_init) SIZED_OTHER(Allgatherv_init) SIZED_OTHER(Alltoall_init)
SIZED_OTHER(Alltoallv_init) SIZED_OTHER(Alltoallw_init) SIZED_OTHER(Reduce_init) SIZED_OTHER(Allreduce_init)
SIZED_OTHER(Reduce_scatter_init) SIZED_OTHER(Reduce_scatter_block_init) SIZED_OTHER(Scan_init)
SIZED_OTHER(Exscan_init) SIZED_OTHER(Neighbor_allgather_init) SIZED_OTHER(Neighbor_allgatherv_init)
SIZED_OTHER(Neighbor_alltoall_init) SIZED_OTHER(Neighbor_alltoallv_init) SIZED_OTHER(Neighbor_alltoallw_init)
SIZED_OTHER(Isendrecv) SIZED_OTHER(Isendrecv_replace)
OTHER(Barrier_init) OTHER(Psend_init) OTHER(Precv_init) OTHER(Pready) OTHER(Pready_range) OTHER(Pready_list)
OTHER(Parrived) OTHER(Comm_idup_with_info) OTHER(Comm_create_from_group) OTHER(Intercomm_create_from_groups)
#endif
    // clang-format on
