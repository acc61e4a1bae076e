// Calls that carry no data: waits, tests, probes, barriers and new communicators.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP_COMPLETION(name, parameters, arguments, count, statuses, ignore, line)                          \
  WRAP_AROUND(name, parameters, arguments,                                                                   \
              const Completion own = begin_completion(count, requests, &statuses, statuses == ignore), line, \
              end_completion(own))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP_COMPLETION(Wait, (MPI_Request* requests, MPI_Status* status), (requests, status),
                1, status, MPI_STATUS_IGNORE, log_completed("wait", own, 1, NULL, status))
WRAP_COMPLETION(Test, (MPI_Request* requests, int* flag, MPI_Status* status), (requests, flag, status),
                1, status, MPI_STATUS_IGNORE, log_completed("test", own, *flag != 0, NULL, status))
WRAP_COMPLETION(Waitall, (int count, MPI_Request requests[], MPI_Status* statuses), (count, requests, statuses),
                count, statuses, MPI_STATUSES_IGNORE, log_completed("wait", own, count, NULL, statuses))
WRAP_COMPLETION(Testall, (int count, MPI_Request requests[], int* flag, MPI_Status* statuses), (count, requests, flag, statuses),
                count, statuses, MPI_STATUSES_IGNORE, log_completed("test", own, *flag ? count : 0, NULL, statuses))
WRAP_COMPLETION(Waitany, (int count, MPI_Request requests[], int* index, MPI_Status* status), (count, requests, index, status),
                count, status, MPI_STATUS_IGNORE, log_completed("waitany", own, *index != MPI_UNDEFINED, index, status))
WRAP_COMPLETION(Testany, (int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status),
                (count, requests, index, flag, status), count, status, MPI_STATUS_IGNORE,
                log_completed("test", own, *flag && *index != MPI_UNDEFINED, index, status))
WRAP_COMPLETION(Waitsome, (int count, MPI_Request requests[], int* done, int indexes[], MPI_Status* statuses),
                (count, requests, done, indexes, statuses), count, statuses, MPI_STATUSES_IGNORE,
                log_completed("waitany", own, *done, indexes, statuses))
WRAP_COMPLETION(Testsome, (int count, MPI_Request requests[], int* done, int indexes[], MPI_Status* statuses),
                (count, requests, done, indexes, statuses), count, statuses, MPI_STATUSES_IGNORE,
                log_completed("test", own, *done, indexes, statuses))

WRAP(Start, (MPI_Request* request), (request), begin_call("start"); put(HANDLE(*request)))
WRAP(Startall, (int count, MPI_Request requests[]), (count, requests),
     begin_call("start"); for (int index = 0; index < count; ++index) put(HANDLE(requests[index])))
WRAP_AROUND(Request_free, (MPI_Request* request), (request), const Number freed = HANDLE(*request), log_handle("free", freed), )
WRAP(Cancel, (MPI_Request* request), (request), the_log.has_cancelled = 1)

// The receive that follows a probe does its waiting.
WRAP(Probe, (int source, int tag, MPI_Comm comm, MPI_Status* status), (source, tag, comm, status), )
WRAP(Iprobe, (int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status), (source, tag, comm, flag, status), note_poll())
WRAP(Request_get_status, (MPI_Request request, int* flag, MPI_Status* status), (request, flag, status), note_poll())
WRAP_AROUND(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status),
            (source, tag, comm, message, status), WITH_STATUS,
            log_received("recv", comm, source, status); log_handle("probed", HANDLE(*message)), )
WRAP_AROUND(Improbe, (int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status),
            (source, tag, comm, flag, message, status), WITH_STATUS,
            if (*flag) { log_received("recv", comm, source, status); log_handle("probed", HANDLE(*message)); } else note_poll(), )

WRAP(Barrier, (MPI_Comm comm), (comm), begin_collective("Barrier", comm))
WRAP(Ibarrier, (MPI_Comm comm, MPI_Request* request), (comm, request),
     begin_collective("Barrier", comm); log_handle("request", HANDLE(*request)))

#define WRAP_NEW_COMMUNICATOR(name, parameters, arguments) WRAP(name, parameters, arguments, begin_collective("new", comm))

WRAP_NEW_COMMUNICATOR(Comm_dup, (MPI_Comm comm, MPI_Comm* made), (comm, made))
WRAP_NEW_COMMUNICATOR(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm* made), (comm, info, made))
WRAP_NEW_COMMUNICATOR(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* made), (comm, group, made))
WRAP_NEW_COMMUNICATOR(Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm* made), (comm, colour, key, made))
WRAP_NEW_COMMUNICATOR(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made), (comm, type, key, info, made))
WRAP_NEW_COMMUNICATOR(Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm* made), (comm, kept, made))
WRAP_NEW_COMMUNICATOR(Graph_create, (MPI_Comm comm, int count, const int ends[], const int edges[], int reorder, MPI_Comm* made),
                      (comm, count, ends, edges, reorder, made))
WRAP_NEW_COMMUNICATOR(Dist_graph_create,
                      (MPI_Comm comm, int count, const int sources[], const int degrees[], const int targets[],
                       const int weights[], MPI_Info info, int reorder, MPI_Comm* made),
                      (comm, count, sources, degrees, targets, weights, info, reorder, made))
WRAP_NEW_COMMUNICATOR(Dist_graph_create_adjacent,
                      (MPI_Comm comm, int in, const int sources[], const int in_weights[], int out, const int targets[],
                       const int out_weights[], MPI_Info info, int reorder, MPI_Comm* made),
                      (comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made))
WRAP(Cart_create, (MPI_Comm comm, int axes, const int sides[], const int periods[], int reorder, MPI_Comm* made),
     (comm, axes, sides, periods, reorder, made),
     begin_collective("new", comm); begin_line("cart");
     for (int axis = 0; axis < axes; ++axis) { put(sides[axis]); put(periods[axis] != 0); })
// clang-format on
