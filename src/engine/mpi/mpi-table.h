/* What the MPI module exports: the little of MPI that engine/mpi/cluster.h needs. MPI ends the job if a call
 * fails. */
#pragma once

#include "engine/mpi/cluster.h"

#define CONIFER_MPI_ENTRY "conifer_mpi_module"

typedef struct {
  int rank, size;
  int machine_size; /* the processes on this machine */
} ConiferMembership;

typedef struct {
  const char *version; /* CONIFER_VERSION */
  ConiferMembership (*start) (void);
  void (*finish) (void);
  void (*abort) (int exit_status);
  void (*broadcast) (void *data, size_t bytes, int from_rank);
  void (*merge) (void *data, size_t bytes);
  void (*exchange) (const ConiferMessage *messages, int count);
} ConiferMpiTable;
