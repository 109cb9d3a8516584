/* Lists as people save them give the clean file's numbers, or a message that says why not. */
#include "io/text/fields.h"
#include "io/text/text.h"
#include "io/text/view-lists.h"
#include "support/scan-files.h"

#include <sys/stat.h>
#include <unistd.h>

static GArray *load_angles (const char *text, const char *column, GError **error) {
  test_write_text ("angles.txt", text);
  return conifer_view_list_load_angles (test_path ("angles.txt"), column, error);
}

static void assert_column (const char *text, const char *column, const double *expected, guint count) {
  g_autoptr (GError) error = NULL;
  g_autofree char *shown = g_strescape (text, NULL);
  g_test_message ("%.200s", shown);
  g_autoptr (GArray) angles = load_angles (text, column, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (angles->len, ==, count);
  for (guint i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (g_array_index (angles, double, i), expected[i], 1e-9);
}

static void assert_angles (const char *text, const double *expected, guint count) {
  assert_column (text, NULL, expected, count);
}

static void test_spellings (void) {
  static const char *const spellings[] = {
    "-1.5\n20.25\n300\n",
    "-1.5\r\n20.25\r\n300",
    "-1.5\r20.25\r300\r",
    "\xef\xbb\xbf-1.5\n\n  20.25  \n\n3e2\n\n",
    "Winkel in \xb0\n-1,5\n20,25\n300\n",
    "Scan 12 of 2024-05-01\n# a comment\n-1.5 # first\n20.25\n300\nEnd of list\n",
    "1 -1.5\n2 20.25\n3 300\n",
    "0,-1.5\n1,20.25\n2,300\n",
    "1;-1,5;\n2;20,25;\n3;300;\n;;\n",
    "\"1\",\"-1,5\"\n\"2\",\"20,25\"\n\"3\",\"300\"\n",
    "1:\t-001.500\n2:\t020.250\n3:\t300.000\n",
    "−1.5°\n20.25 deg\n300 °\n",
    "-1.5, 20.25, 300\n",
    "[-1.5 20.25 300]",
    "-1.5\xb0\n20.25\xb0\n300\xb0\n",
    "angle,file\n-1.5,a_1.tif\n20.25,a_2.tif\n300,a_3.tif\n",
    "index,angle,file\n0,-1.5,a_1.tif\n1,20.25,a_2.tif\n2,300,a_3.tif\n",
    "12:00:01 -1.5\n12:00:02 20.25\n12:00:03 300\n",
    "2024-05-01T12:00:01Z,-1.5\n2024-05-01T12:00:02Z,20.25\n2024-05-01T12:00:03Z,300\n",
    "2024-05-01 12:00:01.5 -1.5\n2024-05-01 12:00:02.5 20.25\n2024-05-01 12:00:03.5 300\n",
    "angle,temperature (deg C)\n-1.5,20\n20.25,21\n300,22\n",
    "angle (mdeg),time\n# a comment\n-1500,1\n20250,2\n300000,3\n",
    "Angle list\n0 -1.5\n1 20.25\n2 300\n",
    "time (s)\tangle (deg)\n10\t-1.5\n20\t20.25\n30\t300\n",
    "view,angle,note\n1,-1.5,ok\n2,20.25,shaken 2 times\n3,300,ok\n",
    "file,time,angle\np1.tif,10,-1.5\np2.tif,20,20.25\np3.tif,30,300\n",
    "view;dose;angle;time\n1;;-1,5;3\n2;;20,25;4\n3;;300;5\n",
    "\"time\",\"angle\"\n\"0,5\",\"-1,5\"\n\"1,5\",\"20,25\"\n\"2,5\",\"300\"\n",
    "# time,angle\n10 -1.5\n20 20.25\n30 300\n",
    "Scan 12\tangles\n-1.5\n20.25\n300\n",
    "Scan 12, angles\n-1.5\n20.25\n300\n",
    "-1.5,\n20.25,\n300,\n",
    "Projections\tFrames\n3\t1\nProjection\tAngle(deg)\tNote\n1\t-1.5\tok\n2\t20.25\tok\n3\t300\tok\n",
    "3 angles\n-1.5\n20.25\n300\n",
    "p 1.tif,-1.5\np 2.tif,20.25\np 3.tif,300\n",
    "Projections\tFrames\n3\t1\nProjection\tAngle(deg)\tTime(s)\n1\t-1.5\t3\n2\t20.25\t4\n3\t300\t5\n",
  };
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++)
    assert_angles (spellings[i], (double[]){ -1.5, 20.25, 300 }, 3);
}

static void test_numbering_or_angles (void) {
  assert_angles ("0\n1\n2\n", (double[]){ 0, 1, 2 }, 3);
  assert_angles ("angle time\n0 0.5\n1 2.5\n2 4.5\n", (double[]){ 0, 1, 2 }, 3);
  assert_angles ("0,0\n1,0\n2,0\n", (double[]){ 0, 1, 2 }, 3);
  assert_angles ("0,000\n1,003\n2,006\n", (double[]){ 0, 1.003, 2.006 }, 3);
  assert_angles ("0,0\n1,90\n2,180\n", (double[]){ 0, 90, 180 }, 3);
  assert_angles ("angle,note\n0,\n1,\n2,\n", (double[]){ 0, 1, 2 }, 3);
  assert_angles ("0,90,180\n", (double[]){ 0, 90, 180 }, 3);
}

static void test_units (void) {
  static const char *const half_turns[] = {
    "theta [rad]\n0\n3.14159265358979\n",
    "angle (mrad)\n0\n3141.59265358979\n",
    "n,angle (\xb5rad)\n1,0\n2,3141592.65358979\n",
    "# in radians\n0\n3.14159265358979\n",
    "angle,radius\n0,1.5\n180,1.5\n",
  };
  for (size_t i = 0; i < G_N_ELEMENTS (half_turns); i++)
    assert_angles (half_turns[i], (double[]){ 0, 180 }, 2);
}

static void assert_refused (const char *text, const char *column, const char *message) {
  g_autoptr (GError) error = NULL;
  g_test_message ("%.80s", message);
  g_assert_null (load_angles (text, column, &error));
  test_assert_message (error, message);
  test_assert_message (error, "angles.txt");
}

static void test_column_settles_it (void) {
  static const char *const cases[][3] = {
    { "tilt angle,rotation angle\n30,10\n30,20\n", "Rotation Angle",
      "1 “tilt angle” (30…), 2 “rotation angle”" },
    { "angle_rad,angle_deg\n0.17,10\n0.35,20\n", "angle_deg", "“angle_rad”" },
    { "phi (deg),theta (mdeg)\n1,10000\n1,20000\n", "theta", "“phi (deg)”" },
    { "10 0.7\n20 0.9\n", "1", "1 (10…), 2 (0.7…)" },
    { "1 10 0.7\n2 20 0.9\n", "2", "3 (0.7…)" },
    { "0,10\n1,20\n", "2", "commas are ambiguous" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    assert_refused (cases[i][0], NULL, cases[i][2]);
    assert_refused (cases[i][0], NULL, "angles-column");
    assert_column (cases[i][0], cases[i][1], (double[]){ 10, 20 }, 2);
  }
  assert_refused (cases[0][0], "3", "angles-column is “3”, but the columns are 1 “tilt angle”");
}

static char *list_two_columns (int first, int n_rows, double step) {
  GString *text = g_string_new (NULL);
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  for (int row = 0; row < n_rows; row++)
    g_string_append_printf (text, "%d %s\n", first + row, conifer_text_from_number (buffer, row * step));
  return g_string_free (text, FALSE);
}

/* Angles in steps of one degree with their times, and numbering with angles, both count up by one. */
static void test_times_are_not_angles (void) {
  static const int lengths[] = { 3, 45, 100, 179, 180, 181, 200, 360, 361, 500, 720, 1080 };
  static const double exposures_s[] = { 0.1, 0.3, 0.75, 1.25, 2.5, 30 };
  double expected[1080];
  for (size_t i = 0; i < G_N_ELEMENTS (lengths); i++) {
    for (int row = 0; row < lengths[i]; row++)
      expected[row] = row;
    for (size_t j = 0; j < G_N_ELEMENTS (exposures_s); j++) {
      g_autofree char *timed = list_two_columns (0, lengths[i], exposures_s[j]);
      assert_refused (timed, NULL, "angles-column");
      assert_column (timed, "1", expected, (guint) lengths[i]);
    }
  }
  static const struct {
    int first, n_rows;
    double step_deg;
  } numbered[] = { { 0, 60, 6 },    { 0, 360, 1 },   { 1, 360, 0.5 },
                   { 0, 721, 0.5 }, { 0, 900, 0.2 }, { 0, 100, -2 } };
  for (size_t i = 0; i < G_N_ELEMENTS (numbered); i++) {
    for (int row = 0; row < numbered[i].n_rows; row++)
      expected[row] = row * numbered[i].step_deg;
    g_autofree char *text = list_two_columns (numbered[i].first, numbered[i].n_rows, numbered[i].step_deg);
    assert_angles (text, expected, (guint) numbered[i].n_rows);
  }
  g_autofree char *either = list_two_columns (0, 360, 0.5);
  assert_refused (either, NULL, "angles-column");
  assert_refused ("0 20.3\n1 20.1\n2 20.4\n", NULL, "angles-column"); /* a temperature */
}

static void test_refusals (void) {
  static const char *const cases[][2] = {
    { "0,1\n1,2\n2,3\n", "commas are ambiguous" },
    { "1 0.0\n2 1.5\n4 4.5\n", "angles-column" },
    { "0 0.5\n1 0.5\n2 0.5\n", "angles-column" },
    { "view,time\n0,0.5\n1,2.5\n", "angles-column" },
    { "view\n0\n1\n", "angles-column" },
    { "angle (steps)\n0\n400\n", "unit of “angle (steps)” is not known" },
    { "rad to deg\n0\n1\n", "more than one unit" },
    { "0\n1\n2o\n3\n", "line 3" },
    { "0\n1\nnan\n3\n", "line 3" },
    { "0\n1\n2..5\n", "line 3" },
    { "NaN\n1\n2\n", "line 1" },
    { "n,angle\n1,n/a\n2,0.5\n3,1\n", "line 2" },
    { "0 1\n1\n", "line 1" },
    { "1,\n2,\n3,\n", "2 (…)" },
    { "1;;0.5\n2;;1.5\n3;;2.5\n", "2 (…)" },
    { "view,angle,time\n1,,0.5\n2,,1.5\n", "column 2" },
    { "view\tangle\n1\t\n2\t\n", "column 2" },
    { "0.5\n(1.5)\n2.5\n", "line 2" },
    { "#DIV/0!\n1\n2\n", "line 1" },
    { "angles\n", "holds no numbers" },
    { "", "holds no numbers" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (cases[i][0], NULL, cases[i][1]);
}

static void test_vectors (void) {
  static const char *const spellings[] = {
    "1 2 3 4 5 6 7 8 9 10 11 12.5\n0 0 0 0 0 0 0 0 0 0 0 0\n",
    "1,2,3,4,5,6,7,8,9,10,11,12.5\n0,0,0,0,0,0,0,0,0,0,0,0\n",
    "vx,vy,vz,ux,uy,uz,det_x,det_y,det_z,Source X,Source Y,Source Z\n10,11,12.5,7,8,9,4,5,6,1,2,3\n"
    "0,0,0,0,0,0,0,0,0,0,0,0\n",
    "view sx sy\n1\t1\t2\t3\t4\t5\t6\t7\t8\t9\t10\t11\t12,5\n2 0 0 0 0 0 0 0 0 0 0 0 0\n",
  };
  const ConiferView expected[2] = { { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 }, { 10, 11, 12.5 } } };
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++) {
    test_write_text ("vectors.txt", spellings[i]);
    g_autoptr (GArray) views = conifer_view_list_load_vectors (test_path ("vectors.txt"), NULL);
    g_assert_cmpmem (views->data, views->len * sizeof (ConiferView), expected, sizeof expected);
  }
  g_autoptr (GError) error = NULL;
  test_write_text ("vectors.txt", "1 2 3\n4 5 6\n");
  g_assert_null (conifer_view_list_load_vectors (test_path ("vectors.txt"), &error));
  test_assert_message (error, "needs 12");
}

static void test_shifts (void) {
  static const char *const spellings[] = {
    "0.5 -2\n3 4\n",
    "(0.5, -2)\n(3, 4)\n",
    "view,columns,rows\n1,0.5,-2\n2,3,4\n",
    "rows,columns\n-2,0.5\n4,3\n",
    "dy (px)\ttime\tdx (px)\n-2\t9\t0,5\n4\t11\t3\n",
  };
  const double expected[] = { 0.5, -2, 3, 4 };
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++) {
    test_write_text ("shifts.txt", spellings[i]);
    g_autoptr (GArray) shifts = conifer_view_list_load_shifts (test_path ("shifts.txt"), NULL);
    g_assert_cmpmem (shifts->data, shifts->len * sizeof (double), expected, sizeof expected);
  }
  static const char *const refusals[][2] = {
    { "view,x,y\n1,,2\n2,,4\n", "column 2" },
    { "x,y\nabout 1,2.5\n3,4\n5,6\n", "line 2" },
    { "1,0.5,\n2,3,\n", "has 1 numbers" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (refusals); i++) {
    g_autoptr (GError) error = NULL;
    test_write_text ("shifts.txt", refusals[i][0]);
    g_assert_null (conifer_view_list_load_shifts (test_path ("shifts.txt"), &error));
    test_assert_message (error, refusals[i][1]);
  }
}

static void test_encodings (void) {
  const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };
  for (size_t i = 0; i < G_N_ELEMENTS (encodings); i++) {
    gsize length;
    g_autofree char *bytes =
        g_convert ("\ufeffSize (µm)=7\r\n", -1, encodings[i], "UTF-8", NULL, &length, NULL);
    g_autofree char *text = conifer_text_decode (bytes, length, "name", NULL);
    g_assert_cmpstr (text, ==, "Size (µm)=7\n");
  }
  g_autofree char *latin = conifer_text_decode ("\xb5m", 2, "name", NULL);
  g_assert_cmpfloat (conifer_text_unit_mm (latin), ==, 1e-3);
  g_assert_null (conifer_text_decode ("II*\0\10\0\0\0\1\2", 10, "name", NULL));
}

static void test_endless_input (void) {
  g_autoptr (GError) too_long = NULL;
  g_autoptr (GError) empty = NULL;
  test_write_text ("long.txt", "");
  g_assert_no_errno (truncate (test_path ("long.txt"), 1 << 30));
  g_assert_null (conifer_text_load (test_path ("long.txt"), &too_long));
  test_assert_message (too_long, "past the limit");
  g_assert_no_errno (mkfifo (test_path ("pipe"), 0600));
  g_assert_null (conifer_view_list_load_angles (test_path ("pipe"), NULL, &empty));
  test_assert_refused (test_path ("pipe"), NULL, "not a regular file");
}

static void test_fields (void) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferFields) fields =
      conifer_fields_parse ("A title\n[ CT ]\nnumber of files = 12\nStep=\"0,5\"\nTags=<a "
                            "b=\"c\">\nTwice=1\nTwice=2\n[Other]\nStep=7\n",
                            '=', "f");
  g_assert_cmpint (conifer_fields_count (fields, "ct", "Number Of Files"), ==, 12);
  g_assert_cmpfloat (conifer_fields_number (fields, NULL, "STEP", 0), ==, 0.5);
  g_assert_cmpfloat (conifer_fields_number (fields, "Other", "Step", 0), ==, 7);
  g_assert_cmpstr (conifer_fields_text (fields, "CT", "Tags", NULL), ==, "<a b=\"c\">");
  g_assert_true (conifer_fields_check (fields, NULL));
  conifer_fields_number (fields, "CT", "Twice", 0);
  g_assert_false (conifer_fields_check (fields, &error));
  test_assert_message (error, "Twice is ambiguous");
}

static void test_numbers_round_trip (void) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  g_assert_cmpstr (conifer_text_from_number (buffer, 0.1), ==, "0.1");
  for (int i = 0; i < 1000; i++) {
    double number = ldexp (g_test_rand_double () - 0.5, g_test_rand_int_range (-60, 60)), read;
    g_assert_true (conifer_text_to_number (conifer_text_from_number (buffer, number), &read));
    g_assert_cmpfloat (read, ==, number);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/spellings", test_spellings);
  g_test_add_func ("/text/numbering-or-angles", test_numbering_or_angles);
  g_test_add_func ("/text/units", test_units);
  g_test_add_func ("/text/column-settles-it", test_column_settles_it);
  g_test_add_func ("/text/times-are-not-angles", test_times_are_not_angles);
  g_test_add_func ("/text/refusals", test_refusals);
  g_test_add_func ("/text/vectors", test_vectors);
  g_test_add_func ("/text/shifts", test_shifts);
  g_test_add_func ("/text/encodings", test_encodings);
  g_test_add_func ("/text/endless-input", test_endless_input);
  g_test_add_func ("/text/fields", test_fields);
  g_test_add_func ("/text/numbers-round-trip", test_numbers_round_trip);
  return g_test_run ();
}
