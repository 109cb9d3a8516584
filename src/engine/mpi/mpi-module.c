#include "config.h"
#include "engine/mpi/mpi-table.h"

#include <mpi.h>

/* MPI counts in ints. */
enum { MOST_BYTES = 1 << 30 };

/* MPI's own waits spin. A rank that waits longer than this is behind a slower one, and naps between looks. */
enum { SPIN_US = 200, NAP_US = 50 };

static void wait_for (int count, MPI_Request *requests) {
  gint64 start_us = g_get_monotonic_time ();
  for (int done = FALSE; MPI_Testall (count, requests, &done, MPI_STATUSES_IGNORE), !done;)
    if (g_get_monotonic_time () - start_us > SPIN_US)
      g_usleep (NAP_US);
}

static ConiferMembership start (void) {
  ConiferMembership membership;
  MPI_Comm machine;
  int threading;
  MPI_Init_thread (NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
  MPI_Comm_rank (MPI_COMM_WORLD, &membership.rank);
  MPI_Comm_size (MPI_COMM_WORLD, &membership.size);
  MPI_Comm_split_type (MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size (machine, &membership.machine_size);
  MPI_Comm_free (&machine);
  return membership;
}

static void finish (void) {
  MPI_Finalize ();
}

static void abort_job (int exit_status) {
  MPI_Abort (MPI_COMM_WORLD, exit_status);
}

static void broadcast (void *data, size_t bytes, int from_rank) {
  for (size_t done = 0; done < bytes; done += MOST_BYTES) {
    MPI_Request request;
    MPI_Ibcast ((char *) data + done, (int) MIN (bytes - done, MOST_BYTES), MPI_BYTE, from_rank,
                MPI_COMM_WORLD, &request);
    wait_for (1, &request);
  }
}

static void merge (void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += MOST_BYTES) {
    MPI_Request request;
    MPI_Iallreduce (MPI_IN_PLACE, (char *) data + done, (int) MIN (bytes - done, MOST_BYTES), MPI_BYTE,
                    MPI_BOR, MPI_COMM_WORLD, &request);
    wait_for (1, &request);
  }
}

/* Messages between two ranks arrive in the order in which they were posted, so they need no tags. */
static void exchange (const ConiferMessage *messages, int count) {
  g_autoptr (GArray) requests = g_array_new (FALSE, FALSE, sizeof (MPI_Request));
  for (const ConiferMessage *message = messages; message < messages + count; message++)
    for (size_t done = 0; done < message->bytes; done += MOST_BYTES) {
      g_array_set_size (requests, requests->len + 1);
      MPI_Request *request = &g_array_index (requests, MPI_Request, requests->len - 1);
      char *data = (char *) message->data + done;
      int bytes = (int) MIN (message->bytes - done, MOST_BYTES);
      if (message->sending)
        MPI_Isend (data, bytes, MPI_BYTE, message->peer, 0, MPI_COMM_WORLD, request);
      else
        MPI_Irecv (data, bytes, MPI_BYTE, message->peer, 0, MPI_COMM_WORLD, request);
    }
  wait_for ((int) requests->len, (MPI_Request *) requests->data);
}

const ConiferMpiTable *conifer_mpi_module (void);

__attribute__ ((visibility ("default"))) const ConiferMpiTable *conifer_mpi_module (void) {
  static const ConiferMpiTable table = {
    CONIFER_VERSION, start, finish, abort_job, broadcast, merge, exchange
  };
  return &table;
}
