#include "cli/console.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "scan/dataset.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_CELLS 24
#define REDRAW_US (G_USEC_PER_SEC / 10)
#define ERASE_LINE "\r\033[K"

static struct {
  GMutex lock;
  gboolean quiet, is_terminal, has_bar;
  const char *stage;
  gint64 drawn_us;
  ConiferMonitor monitor;
  sigset_t signals;
} console;

static void *await_signals (void *data) {
  int signal_number = 0;
  sigwait (&console.signals, &signal_number);
  gint64 first_us = g_get_monotonic_time ();
  (void) signal (SIGPIPE, SIG_IGN); /* whoever read the messages may have been ended too */
  g_cancellable_cancel (console.monitor.cancellable);
  /* `timeout` and job schedulers send one request twice over, and only a person's second one is impatient. */
  while (g_get_monotonic_time () - first_us < G_USEC_PER_SEC / 2
         || (signal_number != SIGINT && signal_number != SIGTERM))
    sigwait (&console.signals, &signal_number);
  _exit (CONIFER_EXIT_INTERRUPTED);
}

static void on_progress (const char *stage, double fraction, void *data) {
  conifer_console_progress (stage, fraction, NULL);
}

const ConiferMonitor *conifer_console_open (gboolean quiet) {
  console.quiet = quiet;
  console.is_terminal = isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
  console.monitor = (ConiferMonitor){ g_cancellable_new (), on_progress };
  (void) signal (SIGXFSZ, SIG_IGN); /* a file too large is then an ordinary error */
  sigemptyset (&console.signals);
  sigaddset (&console.signals, SIGINT);
  sigaddset (&console.signals, SIGTERM);
  /* A closed terminal, and schedulers' warnings of a time limit; but `nohup` is obeyed. */
  static const int WARNINGS[] = { SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2 };
  for (size_t i = 0; i < G_N_ELEMENTS (WARNINGS); i++) {
    struct sigaction present;
    if (sigaction (WARNINGS[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
      sigaddset (&console.signals, WARNINGS[i]);
  }
  pthread_sigmask (SIG_BLOCK, &console.signals, NULL);
  pthread_t thread;
  if (pthread_create (&thread, NULL, await_signals, NULL) == 0)
    pthread_detach (thread);
  else
    pthread_sigmask (SIG_UNBLOCK, &console.signals, NULL);
  return &console.monitor;
}

void conifer_console_hush (void) {
  console.quiet = TRUE;
}

static void append_bar (GString *line, double fraction) {
  int filled = (int) (CLAMP (fraction, 0, 1) * BAR_CELLS);
  g_string_append (line, " [");
  for (int cell = 0; cell < BAR_CELLS; cell++)
    g_string_append_c (line, cell < filled ? '#' : '-');
  g_string_append_printf (line, "] %3.0f %%", 100 * fraction);
}

void conifer_console_progress (const char *stage, double fraction, const char *detail) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&console.lock);
  gint64 now_us = g_get_monotonic_time ();
  if (console.quiet || !console.is_terminal
      || (stage == console.stage && now_us - console.drawn_us < REDRAW_US))
    return;
  g_autoptr (GString) line = g_string_new (stage);
  if (fraction >= 0)
    append_bar (line, fraction);
  if (detail)
    g_string_append_printf (line, "  %s", detail);
  struct winsize window = { 0 };
  ioctl (STDERR_FILENO, TIOCGWINSZ, &window);
  if (window.ws_col > 0 && g_utf8_strlen (line->str, -1) >= window.ws_col)
    *g_utf8_offset_to_pointer (line->str, window.ws_col - 1) = '\0';
  (void) fprintf (stderr, ERASE_LINE "%s", line->str);
  console.has_bar = TRUE;
  console.stage = stage;
  console.drawn_us = now_us;
}

/* File names and scanners' text may hold any bytes, and a terminal would obey some of them. */
static char *make_printable (const char *text) {
  char *printable = g_utf8_make_valid (text, -1);
  for (char *at = printable; *at; at++)
    if (g_ascii_iscntrl (*at) && *at != '\n' && *at != '\t')
      *at = '?';
  return printable;
}

static void write_line (const char *prefix, const char *message) {
  g_autofree char *line = g_strconcat (prefix, message, *message ? "\n" : "", NULL);
  g_autofree char *printable = make_printable (line);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&console.lock);
  (void) fprintf (stderr, "%s%s", console.has_bar ? ERASE_LINE : "", printable);
  console.has_bar = FALSE;
}

void conifer_console_end_progress (void) {
  write_line ("", "");
}

void conifer_console_warn (const char *message) {
  g_autofree char *line = g_strdup_printf (_ ("warning: %s"), message);
  if (!console.quiet)
    write_line ("conifer-cli: ", line);
}

void conifer_console_tell (const ConiferWarning *finding) {
  /* Translators: a sentence on what a scan showed, then the setting that follows from it and its value. */
  g_autofree char *line =
      g_strdup_printf (_ ("found: %s Using %s %s."), finding->message, finding->key, finding->value);
  if (!console.quiet)
    write_line ("conifer-cli: ", line);
}

void conifer_console_say (const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (!console.quiet && console.is_terminal)
    write_line ("", message);
}

int conifer_console_fail (const char *subject, const GError *error) {
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    write_line ("conifer-cli: ", _ ("interrupted"));
    return CONIFER_EXIT_INTERRUPTED;
  }
  g_autofree char *name = subject ? g_filename_display_name (subject) : NULL;
  g_autofree char *prefix =
      g_strconcat ("conifer-cli: ", name && !strstr (error->message, name) ? name : NULL, ": ", NULL);
  gboolean is_foreign = g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_FOREIGN_FILE);
  g_autofree char *advice =
      g_strdup_printf (_ ("%s. Choose another name, or give --overwrite"), error->message);
  write_line (prefix, is_foreign ? advice : error->message);
  gboolean users_fault = is_foreign || error->domain == CONIFER_SETTING_ERROR
                         || error->domain == G_OPTION_ERROR || error->domain == CONIFER_CHANGED_SCAN_ERROR
                         || g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_INPUT);
  return users_fault ? CONIFER_EXIT_BAD_INPUT : CONIFER_EXIT_FAILURE;
}

gboolean conifer_console_print (const char *text, GError **error) {
  conifer_console_end_progress ();
  g_autofree char *printable = make_printable (text);
  if (fputs (printable, stdout) >= 0 && fflush (stdout) == 0)
    return TRUE;
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_OUTPUT, _ ("standard output: %s"), g_strerror (errno));
  return FALSE;
}
