#include "support/cli.h"
#include "support/devices.h"

#include <glib/gstdio.h>

#define ENDLESS "reconstruct scan --method sirt --iterations 1e7 --overwrite -o endless.tif"

static void simulate (void) {
  test_cli (0, "simulate --detector 32,24 --views 24 --photons 5000 -o scan");
}

static void await_file (const char *pattern) {
  while (!g_regex_match_simple (pattern, test_command (0, "ls -A"), G_REGEX_MULTILINE, 0))
    g_usleep (2000);
}

static int signal_and_wait (GSubprocess *process, int signal_number) {
  g_subprocess_send_signal (process, signal_number);
  g_assert_true (g_subprocess_wait (process, NULL, NULL));
  return g_subprocess_get_if_exited (process) ? g_subprocess_get_exit_status (process) : -1;
}

static void test_resume (const char *device) {
  static const char *const RUNS[] = {
    "--method gradient",
    "--method cg --prior huber",
    "--method sirt",
    "--method os-sart",
    "--method mlem",
    "--method mbir --strength 1 --prior tv",
    "--method mbir",
    "--method mbir --strength 1 --size 12,12,12",
    "--method cg --precision half",
    "--method mbir --strength 1 --precision half",
  };
  simulate ();
  for (size_t i = 0; i < G_N_ELEMENTS (RUNS); i++) {
    g_test_message ("%s", RUNS[i]);
    test_cli (0, "reconstruct scan %s --devices %s --iterations 5 -o whole.tif", RUNS[i], device);
    test_cli (0, "reconstruct whole.conifer --iterations 2 --checkpoint state -o part.tif");
    test_cli (0, "reconstruct whole.conifer --checkpoint state -o part.tif --report part.json");
    g_assert_cmpfloat (test_files_difference ("part.tif", "whole.tif"), ==, 0);
    g_autoptr (JsonNode) report = test_json ("part.json");
    g_assert_cmpfloat (test_json_number (report, "resumed-at"), ==, 2);
    g_assert_cmpuint (test_json_length (report, "iterations"), ==, 5);
    g_assert_cmpint (g_remove ("state"), ==, 0);
  }
}

static void test_killed (void) {
  static const char RUN[] = "reconstruct scan --method mbir --strength 1 --iterations 60 --checkpoint killed "
                            "--checkpoint-seconds 0 -o killed.tif --report killed.json";
  simulate ();
  test_cli (0, "reconstruct scan --method mbir --strength 1 --iterations 60 -o whole.tif");
  for (int i = 0; i < 4; i++) {
    g_autoptr (GSubprocess) process = test_cli_start (RUN);
    await_file ("^killed$");
    g_usleep ((gulong) g_test_rand_int_range (0, 80000));
    signal_and_wait (process, SIGKILL);
  }
  test_cli (0, "%s", RUN);
  g_autoptr (JsonNode) report = test_json ("killed.json");
  g_assert_cmpfloat (test_json_number (report, "resumed-at"), >, 0);
  g_assert_cmpfloat (test_files_difference ("killed.tif", "whole.tif"), ==, 0);
}

static void test_replay (void) {
  simulate ();
  test_write_file ("steered.conifer",
                   "[Conifer]\nversion=1\ninput=scan\n[Settings]\nsource-axis=205\nsource-detector="
                   "410\npixel=3.2\niterations=6\n[After iteration 0]\nmethod=cg\n"
                   "[After iteration 2]\nmethod=mbir\n[After iteration 3]\nstrength=4\n");
  test_cli (0, "reconstruct steered.conifer -o whole.tif");
  test_cli (0, "reconstruct steered.conifer --iterations 3 --checkpoint steering -o part.tif");
  test_cli (0, "reconstruct steered.conifer --checkpoint steering -o part.tif");
  g_assert_cmpfloat (test_files_difference ("part.tif", "whole.tif"), ==, 0);
  test_command (0, "cmp part.conifer whole.conifer");
}

static void test_refusals (void) {
  simulate ();
  test_cli (0, "reconstruct scan --method cg --iterations 3 --checkpoint mine -o mine.tif");
  test_command (0, "sh -c 'cp mine before; yes 0.01 0 | head -24 > shifts.txt; cp -r scan changed; cp "
                   "scan/view_0001.tif changed/view_0002.tif; "
                   "head -c -9 mine > short;"
                   "cp mine flipped; printf XX | dd of=flipped bs=1 seek=5000 conv=notrunc; cp mine newer; "
                   "printf 9 | dd of=newer bs=1 seek=24 conv=notrunc'");
  test_assert_contains (test_cli (2, "reconstruct mine.conifer --strength 3 --checkpoint mine -o x.tif"),
                        "strength was “1” and is now “3”");
  test_assert_contains (test_cli (2, "reconstruct mine.conifer --iterations 2 --checkpoint mine -o x.tif"),
                        "iteration 3");
  test_assert_contains (
      test_cli (2, "reconstruct mine.conifer --shifts shifts.txt --checkpoint mine -o x.tif"), "other views");
  test_assert_contains (test_cli (2, "reconstruct changed --method cg --checkpoint mine -o x.tif"),
                        "other data");
  test_assert_contains (test_cli (2, "reconstruct mine.conifer --checkpoint short -o x.tif"), "damaged");
  test_assert_contains (test_cli (2, "reconstruct mine.conifer --checkpoint flipped -o x.tif"), "damaged");
  test_assert_contains (test_cli (2, "reconstruct mine.conifer --checkpoint newer -o x.tif"),
                        "newer Conifer");
  test_command (0, "cmp mine before");
  g_assert_false (g_file_test ("x.tif", G_FILE_TEST_EXISTS));
}

static void test_phase_retrieval_in_less_memory (void) {
  static const char RUN[] = "reconstruct tall --method sirt --delta-beta 200 --energy 20 --propagation 20000 "
                            "--checkpoint phase -o phase.tif";
  test_cli (0, "simulate --detector 64,64 --views 24 -o tall");
  test_cli (0, "%s --iterations 1", RUN);
  test_cli (0, "%s --iterations 2 --memory 1M --report phase.json", RUN);
  g_autoptr (JsonNode) report = test_json ("phase.json");
  g_assert_cmpfloat (test_json_number (report, "resumed-at"), ==, 1);
}

/* Only the signal can save it, once an iteration is done. */
static void assert_signal_saves (int signal_number) {
  for (gulong wait_us = 20000; g_remove ("stopped") != 0; wait_us *= 2) {
    g_assert_cmpuint (wait_us, <, 60000000);
    g_autoptr (GSubprocess) saving =
        test_cli_start (ENDLESS " --checkpoint stopped --checkpoint-seconds 1e5");
    await_file ("^\\..*endless");
    g_usleep (wait_us);
    g_assert_cmpint (signal_and_wait (saving, signal_number), ==, 130);
  }
}

static void test_interrupt (void) {
  simulate ();
  test_write_file ("endless.tif", "earlier");
  g_autoptr (GSubprocess) plain = test_cli_start (ENDLESS);
  await_file ("^\\..*endless");
  g_assert_cmpint (signal_and_wait (plain, SIGINT), ==, 130);
  (void) signal (SIGHUP, SIG_DFL); /* for the children, should the tests run under nohup */
  assert_signal_saves (SIGTERM);
  assert_signal_saves (SIGHUP);
  g_assert_cmpstr (test_command (0, "cat endless.tif"), ==, "earlier");
  g_assert_cmpstr (test_command (0, "find . -name '.*endless*' -o -name '.*stopped*'"), ==, "");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/checkpoint/resume", test_resume);
  g_test_add_func ("/checkpoint/killed", test_killed);
  g_test_add_func ("/checkpoint/replay", test_replay);
  g_test_add_func ("/checkpoint/refusals", test_refusals);
  g_test_add_func ("/checkpoint/phase-retrieval-in-less-memory", test_phase_retrieval_in_less_memory);
  g_test_add_func ("/checkpoint/interrupt", test_interrupt);
  return test_cli_run_tests ();
}
