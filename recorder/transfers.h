// Calls that carry data. This is included once for counts of type int, and once for MPI 4's large ones.

// The name is expanded here, before it is pasted.
#define WRAP_NAMED(...) WRAP_AROUND(__VA_ARGS__)
#define WRAP_SIZED(name, parameters, arguments, before, line) \
  WRAP_NAMED(SIZED(name), parameters, arguments, before, line, )

// clang-format off
#define WRAP_REQUEST(name, mark, parameters, arguments, line) \
  WRAP_SIZED(name, (ITEMS parameters, MPI_Request* request), (ITEMS arguments, request), , line; log_handle(mark, HANDLE(*request)))

#define SEND_PARAMETERS (const void* data, COUNT count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
#define MESSAGE_ARGUMENTS (data, count, type, peer, tag, comm)
#define SENT(kind) log_message(kind, comm, peer, tag, bytes_of(peer == MPI_PROC_NULL ? 0 : count, type))
#define WRAP_SEND(name, immediate, kind) \
  WRAP_SIZED(name, SEND_PARAMETERS, MESSAGE_ARGUMENTS, , SENT(kind)) \
  WRAP_REQUEST(immediate, "request", SEND_PARAMETERS, MESSAGE_ARGUMENTS, SENT(kind)) \
  WRAP_REQUEST(name##_init, "persistent", SEND_PARAMETERS, MESSAGE_ARGUMENTS, SENT(kind))

WRAP_SEND(Send, Isend, "send")
WRAP_SEND(Ssend, Issend, "send")
WRAP_SEND(Rsend, Irsend, "send")
WRAP_SEND(Bsend, Ibsend, "bsend")

#define RECEIVE_PARAMETERS (void* data, COUNT count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
WRAP_SIZED(Recv, (void* data, COUNT count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status* status),
           (data, count, type, peer, tag, comm, status), WITH_STATUS, log_received("recv", comm, peer, status))
WRAP_REQUEST(Irecv, "request", RECEIVE_PARAMETERS, MESSAGE_ARGUMENTS, log_message("recv", comm, peer, tag, 0))
WRAP_REQUEST(Recv_init, "persistent", RECEIVE_PARAMETERS, MESSAGE_ARGUMENTS, log_message("recv", comm, peer, tag, 0))
WRAP_SIZED(Mrecv, (void* data, COUNT count, MPI_Datatype type, MPI_Message* message, MPI_Status* status),
           (data, count, type, message, status), const Number probed = HANDLE(*message), begin_call("mrecv"); put(probed))
WRAP_SIZED(Imrecv, (void* data, COUNT count, MPI_Datatype type, MPI_Message* message, MPI_Request* request),
           (data, count, type, message, request), const Number probed = HANDLE(*message),
           begin_call("mrecv"); put(probed); log_handle("request", HANDLE(*request)))

#define EXCHANGED SENT("sendrecv"); put_address(source == MPI_PROC_NULL ? source : status->MPI_SOURCE, status->MPI_TAG)
WRAP_SIZED(Sendrecv, (const void* data, COUNT count, MPI_Datatype type, int peer, int tag, void* into, COUNT room,
                      MPI_Datatype into_type, int source, int source_tag, MPI_Comm comm, MPI_Status* status),
           (data, count, type, peer, tag, into, room, into_type, source, source_tag, comm, status), WITH_STATUS, EXCHANGED)
WRAP_SIZED(Sendrecv_replace, (void* data, COUNT count, MPI_Datatype type, int peer, int tag, int source, int source_tag,
                              MPI_Comm comm, MPI_Status* status),
           (data, count, type, peer, tag, source, source_tag, comm, status), WITH_STATUS, EXCHANGED)

#define COLLECTIVE_LINE(name, figures) if (begin_collective(#name, comm)) { figures; }
#define WRAP_COLLECTIVE(name, immediate, parameters, arguments, figures) \
  WRAP_SIZED(name, parameters, arguments, , COLLECTIVE_LINE(name, figures)) \
  WRAP_REQUEST(immediate, "request", parameters, arguments, COLLECTIVE_LINE(name, figures))
#define ROOTED(root, bytes) put(root); put(bytes)
// A buffer that is MPI_IN_PLACE has no count or type, so the other side's are taken.
#define SENT_BLOCK(received) (data == MPI_IN_PLACE ? bytes_of(received, into_type) : bytes_of(count, type))
#define RECEIVED_BLOCK(sent) (into == MPI_IN_PLACE ? bytes_of(sent, type) : bytes_of(room, into_type))
#define TO_EACH(bytes) for (int peer = 0; peer < size_of(comm); ++peer) put(bytes)

#define WRAP_REDUCTION(name, immediate, bytes) \
  WRAP_COLLECTIVE(name, immediate, (const void* data, void* into, COUNT count, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
                  (data, into, count, type, op, comm), ROOTED(0, bytes))
#define BLOCKS const void* data, COUNT count, MPI_Datatype type, void* into, COUNT room, MPI_Datatype into_type
#define BLOCK_ARGUMENTS data, count, type, into, room, into_type
#define GATHERED const void* data, COUNT count, MPI_Datatype type, void* into, const COUNT rooms[], const OFFSET at[], MPI_Datatype into_type
#define GATHERED_ARGUMENTS data, count, type, into, rooms, at, into_type
#define VECTORS (const void* data, const COUNT counts[], const OFFSET from[], MPI_Datatype type, void* into, \
                 const COUNT rooms[], const OFFSET at[], MPI_Datatype into_type, MPI_Comm comm)
#define TYPED_VECTORS(Offset) (const void* data, const COUNT counts[], const Offset from[], const MPI_Datatype type[], void* into, \
                               const COUNT rooms[], const Offset at[], const MPI_Datatype into_type[], MPI_Comm comm)
#define VECTOR_ARGUMENTS (data, counts, from, type, into, rooms, at, into_type, comm)

WRAP_REDUCTION(Allreduce, Iallreduce, bytes_of(count, type))
WRAP_REDUCTION(Scan, Iscan, bytes_of(count, type))
WRAP_REDUCTION(Exscan, Iexscan, bytes_of(count, type))
WRAP_REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, bytes_of(count, type))
WRAP_COLLECTIVE(Reduce_scatter, Ireduce_scatter,
                (const void* data, void* into, const COUNT counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
                (data, into, counts, type, op, comm), ROOTED(0, bytes_of(counts[rank_in(comm)], type)))
WRAP_COLLECTIVE(Reduce, Ireduce, (const void* data, void* into, COUNT count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
                (data, into, count, type, op, root, comm), ROOTED(root, bytes_of(count, type)))
WRAP_COLLECTIVE(Bcast, Ibcast, (void* data, COUNT count, MPI_Datatype type, int root, MPI_Comm comm),
                (data, count, type, root, comm), ROOTED(root, bytes_of(count, type)))
WRAP_COLLECTIVE(Gather, Igather, (BLOCKS, int root, MPI_Comm comm), (BLOCK_ARGUMENTS, root, comm), ROOTED(root, SENT_BLOCK(room)))
WRAP_COLLECTIVE(Scatter, Iscatter, (BLOCKS, int root, MPI_Comm comm), (BLOCK_ARGUMENTS, root, comm), ROOTED(root, RECEIVED_BLOCK(count)))
WRAP_COLLECTIVE(Allgather, Iallgather, (BLOCKS, MPI_Comm comm), (BLOCK_ARGUMENTS, comm), ROOTED(0, SENT_BLOCK(room)))
WRAP_COLLECTIVE(Alltoall, Ialltoall, (BLOCKS, MPI_Comm comm), (BLOCK_ARGUMENTS, comm), ROOTED(0, SENT_BLOCK(room)))
WRAP_COLLECTIVE(Gatherv, Igatherv, (GATHERED, int root, MPI_Comm comm), (GATHERED_ARGUMENTS, root, comm),
                ROOTED(root, SENT_BLOCK(rooms[root])))
WRAP_COLLECTIVE(Allgatherv, Iallgatherv, (GATHERED, MPI_Comm comm), (GATHERED_ARGUMENTS, comm), ROOTED(0, SENT_BLOCK(rooms[rank_in(comm)])))
WRAP_COLLECTIVE(Scatterv, Iscatterv, (const void* data, const COUNT counts[], const OFFSET from[], MPI_Datatype type, void* into,
                                      COUNT room, MPI_Datatype into_type, int root, MPI_Comm comm),
                (data, counts, from, type, into, room, into_type, root, comm), ROOTED(root, RECEIVED_BLOCK(counts[root])))
WRAP_COLLECTIVE(Alltoallv, Ialltoallv, VECTORS, VECTOR_ARGUMENTS,
                TO_EACH(data == MPI_IN_PLACE ? bytes_of(rooms[peer], into_type) : bytes_of(counts[peer], type)))
WRAP_COLLECTIVE(Alltoallw, Ialltoallw, TYPED_VECTORS(OFFSET), VECTOR_ARGUMENTS,
                TO_EACH(data == MPI_IN_PLACE ? bytes_of(rooms[peer], into_type[peer]) : bytes_of(counts[peer], type[peer])))

#define TO_NEIGHBOURS(bytes) \
  int sources = 0; int destinations = 0; int* ranks = neighbours_of(comm, &sources, &destinations); \
  put(sources); \
  for (int index = 0; index < sources + destinations; ++index) { \
    const int peer = index - sources; \
    put(ranks[index] == MPI_PROC_NULL ? no_rank : ranks[index]); \
    if (peer >= 0) put(ranks[index] == MPI_PROC_NULL ? 0 : (bytes)); \
  } \
  free(ranks)

WRAP_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, (BLOCKS, MPI_Comm comm), (BLOCK_ARGUMENTS, comm), TO_NEIGHBOURS(bytes_of(count, type)))
WRAP_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, (BLOCKS, MPI_Comm comm), (BLOCK_ARGUMENTS, comm), TO_NEIGHBOURS(bytes_of(count, type)))
WRAP_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, (GATHERED, MPI_Comm comm), (GATHERED_ARGUMENTS, comm),
                TO_NEIGHBOURS(bytes_of(count, type)))
WRAP_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, VECTORS, VECTOR_ARGUMENTS, TO_NEIGHBOURS(bytes_of(counts[peer], type)))
WRAP_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, TYPED_VECTORS(MPI_Aint), VECTOR_ARGUMENTS,
                TO_NEIGHBOURS(bytes_of(counts[peer], type[peer])))
// clang-format on
