/* What can compute here. Any thread; the first call loads the CUDA module, which may take a second. */
#pragma once

#include <glib.h>

typedef struct {
  char name[16];         /* "cpu" or "cuda:0" */
  char description[128]; /* the processor's own name */
  gboolean is_gpu;
  int ordinal;      /* as CUDA counts cards */
  int rank;         /* of the process that has it; 0 outside a cluster */
  char machine[64]; /* in a cluster, its host's name */
  int cores;        /* a card's multiprocessors, or the CPU's threads */
  int capability;   /* a card's: 90 for 9.0 */
  double clock_hz;  /* a card's */
  char bus_id[16];  /* a card's, on PCI */
  size_t total_bytes, free_bytes;
  size_t host_free_bytes; /* of its machine */
  double speed;           /* a guess at its GUPS, by which work is shared */
} ConiferDeviceInfo;

/* An array of ConiferDeviceInfo: the cards, then the CPU. */
GArray *conifer_devices_list (void);

/* NULL where a card can be used; else why not, translated, in plain words. */
const char *conifer_devices_why_no_gpu (void);

/* The logical devices of a `devices` setting, an array of ConiferDeviceInfo. NULL or "auto" is every card
 * but those that other programs have nearly filled, or the CPU where there is none. */
GArray *conifer_devices_parse (const char *names, GError **error);

gboolean conifer_devices_are_automatic (const char *names);

/* Work on a card makes it the thread's current one, which a program that calls the library does not expect.
 * The first returns what the second puts back. Without `on_cards` they do nothing, and load no module. */
typedef int ConiferCurrentCard;
ConiferCurrentCard conifer_current_card_note (gboolean on_cards);
void conifer_current_card_restore (ConiferCurrentCard card);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC (ConiferCurrentCard, conifer_current_card_restore, -1)

/* What this process could take now without swapping, within its control group's limit and `ulimit -v`. */
size_t conifer_host_free_bytes (void);
