/* The processes of one `mpirun`, which all run the same program and make the same calls on their engines.
 * MPI lives in a module that is loaded only under a launcher. One thread at a time. */
#pragma once

#include <glib.h>

typedef struct ConiferCluster ConiferCluster;

/* Sets *cluster to NULL where this process was not started as one of several, or where they do not all name
 * the same job, such as by its output's path. Call it once, early. */
gboolean conifer_cluster_join (const char *job, ConiferCluster **cluster, GError **error);

/* Everything below takes NULL as a cluster of one. */

/* After a success on this rank. Waits for the others. */
void conifer_cluster_leave (ConiferCluster *self);
/* After a failure or an interruption on this rank, once its message is out: the others may be waiting for it,
 * so this ends them all with the status. Returns only for NULL. */
void conifer_cluster_abort (ConiferCluster *self, int exit_status);

int conifer_cluster_rank (const ConiferCluster *self);
int conifer_cluster_size (const ConiferCluster *self);

/* The rest are called by all ranks together. */

/* Every rank's ConiferDeviceInfo, in order of rank, from its `devices` setting. With "auto", ranks on one
 * machine share out its cards. */
GArray *conifer_cluster_share_devices (ConiferCluster *self, const char *names, GError **error);
void conifer_cluster_broadcast (ConiferCluster *self, void *data, size_t bytes, int from_rank);
/* Every rank receives the bitwise OR of all their bytes. */
void conifer_cluster_merge (ConiferCluster *self, void *data, size_t bytes);

typedef struct {
  void *data;
  size_t bytes;
  int peer;
  gboolean sending;
} ConiferMessage;

/* Sends and receives them all. Two ranks list the messages between them in the same order. Not for NULL. */
void conifer_cluster_exchange (ConiferCluster *self, const ConiferMessage *messages, int count);
