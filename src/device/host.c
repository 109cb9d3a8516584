/* What Linux says of this machine. */
#include "device/host.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

char *conifer_host_read_field (const char *path, const char *name) {
  g_autofree char *text = NULL;
  const char *line = g_file_get_contents (path, &text, NULL, NULL) ? strstr (text, name) : NULL;
  if (line == NULL)
    return NULL;
  line += strlen (name);
  line += strspn (line, " \t:");
  return g_strndup (line, strcspn (line, "\n"));
}

static size_t read_number (const char *folder, const char *file, const char *name, size_t otherwise) {
  g_autofree char *path = g_build_filename (folder, file, NULL);
  g_autofree char *text = conifer_host_read_field (path, name);
  return text != NULL && g_ascii_isdigit (text[0]) ? g_ascii_strtoull (text, NULL, 10) : otherwise;
}

/* Containers and batch systems limit memory through a control group, at any level above the process. Cached
 * files count as used there, but give way. */
static size_t control_group_free_bytes (void) {
  g_autofree char *group = conifer_host_read_field ("/proc/self/cgroup", "0::");
  g_autofree char *folder = g_build_filename ("/sys/fs/cgroup", group, NULL);
  size_t least = G_MAXSIZE;
  while (g_str_has_prefix (folder, "/sys/fs/cgroup")) {
    size_t limit = read_number (folder, "memory.max", "", G_MAXSIZE);
    size_t used = limit < G_MAXSIZE ? read_number (folder, "memory.stat", "anon ", 0) : 0;
    least = MIN (least, limit - MIN (used, limit));
    *strrchr (folder, '/') = '\0';
  }
  return MIN (least, read_number ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "", G_MAXSIZE));
}

/* Some batch systems limit the address space instead, of which each thread takes a stack and a heap. */
static size_t address_space_free_bytes (void) {
  const size_t thread_bytes = 72 << 20;
  struct rlimit limit;
  if (getrlimit (RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return G_MAXSIZE;
  size_t left =
      limit.rlim_cur - MIN (read_number ("/proc/self", "status", "VmSize", 0) * 1024, limit.rlim_cur);
  return left - MIN (left / 2, (g_get_num_processors () + 2) * thread_bytes);
}

size_t conifer_host_total_bytes (void) {
  return (size_t) sysconf (_SC_PHYS_PAGES) * (size_t) sysconf (_SC_PAGESIZE);
}

size_t conifer_host_free_bytes (void) {
  size_t available =
      read_number ("/proc", "meminfo", "MemAvailable", conifer_host_total_bytes () / 2048) * 1024;
  size_t by_group = control_group_free_bytes (), by_address_space = address_space_free_bytes ();
  return MIN (available, MIN (by_group, by_address_space));
}

/* Read once, as the kernel describes every core to answer. */
static void *read_model (void *unused) {
  return conifer_host_read_field ("/proc/cpuinfo", "model name");
}

ConiferDeviceInfo conifer_host_describe (void) {
  ConiferDeviceInfo info = { .name = "cpu", .total_bytes = conifer_host_total_bytes () };
  info.free_bytes = info.host_free_bytes = conifer_host_free_bytes ();
  info.cores = (int) g_get_num_processors ();
  info.speed = 0.7 * info.cores;
  static GOnce once = G_ONCE_INIT;
  const char *model = g_once (&once, read_model, NULL);
  g_strlcpy (info.description, model != NULL ? model : "CPU", sizeof info.description);
  return info;
}
