/* Made-up scanners' files, for the formats and the fields of which there is no real sample. */
#include "io/hdf5/hdf5-file.h"
#include "support/scan-files.h"
#include "support/whole-files.h"

#include <gsf/gsf.h>
#include <unistd.h>

#define assert_near(value, expected) g_assert_cmpfloat_with_epsilon (value, expected, 1e-6)

static ConiferScan *open_folder (void) {
  return test_open_scan (test_path (""), NULL);
}

static void write_xtekct (const char *more) {
  g_autofree char *text = g_strconcat (
      "[XTekCT]\r\nName=my scan\r\nInputSeparator=_\r\nSrcToObject=100\r\nsrctodetector = 400,0\r\n"
      "DetectorPixelsX=6\r\nDetectorPixelsY=4\r\nDetectorPixelSizeX=0.5\r\nDetectorPixelSizeY=0.5\r\n"
      "Projections=4\r\nInitialAngle=10\r\nAngularStep=90\r\nWhiteLevel=60000\r\n",
      more, NULL);
  test_write_text ("my scan.xtekct", text);
}

static void test_nikon_offsets (void) {
  write_xtekct ("CentreOfRotationTop=0.52\nCentreOfRotationBottom=0.48\nDetectorOffsetY=0.25\n");
  g_autoptr (ConiferScan) older = open_folder ();
  assert_near (test_scan_setting (older, "source-detector"), 400);
  assert_near (test_scan_setting (older, "centre"), 2.5 + 1);
  assert_near (test_scan_setting (older, "centre-row"), 1.5 + 0.5);
  assert_near (test_scan_setting (older, "tilt"), 1.1457628);

  write_xtekct ("ObjectOffsetX=0.25\nDetectorOffsetX=0.5\n");
  g_autoptr (ConiferScan) newer = open_folder ();
  assert_near (test_scan_setting (newer, "centre"), 2.5 + 2 - 1);
  g_assert_true (newer->doubts & CONIFER_DOUBT_CENTRE);
}

static void test_nikon_laminography (void) {
  write_xtekct ("ObjectTilt=30\n");
  g_autoptr (ConiferScan) scan = open_folder ();
  for (int view = 0; view < 4; view++) {
    ConiferVec3 source = scan->vectors[view].source_mm;
    assert_near (source.z, -50);
    assert_near (source.x, -100 * cos (G_PI / 6) * sin ((170 - 90 * view) * G_PI / 180));
  }
}

static void test_nikon_images (void) {
  write_xtekct ("");
  test_write_text ("my scan_recon.xtekct", "[XTekCT]\n");
  test_write_series ("my scan_", 4, 2, 3);
  test_write_series ("other_", 4, 1, 9);
  test_write_series ("flat_", 1, 1, 1);
  g_autoptr (ConiferScan) scan = open_folder ();
  g_assert_cmpint (scan->n_views, ==, 4);
  g_assert_cmpint (scan->n_flats, ==, 0);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 1), ==, 2);
  g_assert_true (test_scan_warns_of (scan, "my scan_0001.tif, my scan_0004.tif"));
}

static void test_nikon_binned_images (void) {
  write_xtekct ("ObjectOffsetX=0.25\n");
  for (char name[] = "my scan_0001.tif"; name[11] <= '4'; name[11]++)
    test_write_pages (name, 3, 2, 1, 0);
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_near (test_scan_setting (scan, "pixel"), 1);
  assert_near (test_scan_setting (scan, "centre"), 1 + 1);
  g_assert_true (test_scan_warns_of (scan, "binned"));
}

static void test_nikon_uneven_angles (void) {
  write_xtekct ("");
  test_write_text ("my scan.ang",
                   "Proj\tAngle(deg)\n1:\t000.000\n2:\t-080.000\n3:\t-185.000\n4:\t-270.000\n");
  g_autoptr (ConiferScan) scan = open_folder ();
  const double expected[] = { 170, 250, 355, 440 };
  g_assert_cmpmem (scan->angles_deg, sizeof expected, expected, sizeof expected);

  test_write_text ("my scan.ang", "Proj\n1:\n2:\n3:\n4:\n");
  g_autoptr (ConiferScan) without_angles = open_folder ();
  g_assert_null (without_angles->angles_deg);
  g_assert_true (test_scan_warns_of (without_angles, "has no angles"));
}

static void test_refusals (void) {
  write_xtekct ("ObjectRoll=1.2.3\n");
  test_assert_refused (test_path (""), NULL, "my scan.xtekct: ObjectRoll is “1.2.3”");
  test_write_text ("many.xtekct", "Projections=2000000000\n");
  test_assert_refused (test_path ("many.xtekct"), NULL, "Projections");
  test_assert_refused (test_path (""), NULL, "more than one scan");
  test_write_text ("notes.txt", "Remember the filter.\n");
  test_assert_refused (test_path ("notes.txt"), NULL, "not a scanner's file");
  test_write_text ("cut.h5", "\x89HDF\r\n");
  test_assert_refused (test_path ("cut.h5"), NULL, "not an HDF5 file");
  test_write_text ("cut.txrm", "\xd0\xcf\x11\xe0");
  test_assert_refused (test_path ("cut.txrm"), NULL, "not a Zeiss scan");

  g_autoptr (GString) endless = g_string_new (NULL);
  for (int i = 0; i <= 100000; i++)
    g_string_append (endless, "a=1\n");
  test_write_text ("endless.pca", endless->str);
  test_assert_refused (test_path ("endless.pca"), NULL, "more than 100000 values");

  g_autoptr (GString) deep = g_string_new ("<unireconstruction>");
  for (int i = 0; i < 100000; i++)
    g_string_append (deep, "<a>");
  test_write_text ("deep.xml", deep->str);
  test_assert_refused (test_path ("deep.xml"), NULL, "nested more than");
}

static void test_waygate (void) {
  test_write_text ("part7.pca",
                   "[Geometry]\nFDD=800.0\nFOD=30.0\nVoxelSizeX=0.01500000\nVoxelSizeY=0.01500000\n"
                   "CalibValue=-0.75\ncx=2.5\ncy=1.5\n[CalibValue]\nNumberImages=18\n"
                   "[CT]\nNumberImages=4\nStartImg=5\nRotationSector=360.0\n[Image]\nDimX=6\nDimY=4\n"
                   "FreeRay=3401\n[Detector]\nPixelsizeX=0.2\nPixelsizeY=0.2\nBinning=1\n");
  test_write_series ("part7", 5, 1, 5);
  test_write_series ("part7_Bright_", 1, 1, 1);
  g_autoptr (ConiferScan) scan = open_folder ();
  g_assert_cmpint (scan->n_views, ==, 5);
  g_assert_cmpint (scan->n_flats, ==, 0);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 0), ==, 1);
  assert_near (test_scan_setting (scan, "pixel"), 0.4);
  assert_near (test_scan_setting (scan, "angle-step"), 90);
  assert_near (test_scan_setting (scan, "centre"), 1.75);
  assert_near (test_scan_setting (scan, "white-level"), 3401);
  g_assert_cmpint (scan->doubts, ==, CONIFER_DOUBT_DIRECTION | CONIFER_DOUBT_CENTRE);

  test_write_text ("part7.pcr", "[Reconstruction Settings]\nCorrectionValue=-1.25\nCorrectionValuePos=\n");
  g_autoptr (ConiferScan) reconstructed = open_folder ();
  assert_near (test_scan_setting (reconstructed, "centre"), 1.25);

  test_write_text ("part7.pcr", "CorrectionValue=-1..25\n");
  g_autoptr (ConiferScan) spoilt = open_folder ();
  assert_near (test_scan_setting (spoilt, "centre"), 1.75);
  g_assert_true (test_scan_warns_of (spoilt, "part7.pcr: CorrectionValue is “-1..25”"));
}

static void write_flexray_images (void) {
  test_write_series ("scan_", 6, 0, 4);
  test_write_series ("io", 6, 0, 1);
  test_write_series ("di", 6, 0, 0);
}

static void test_flexray_settings (void) {
  write_flexray_images ();
  test_write_text ("scan settings.txt",
                   "Date : 1/2/2020 10:15\nSOD : 100.0\nSDD : 300.0\nVoxel size : 50.0 um\n"
                   "Start angle : 0\nLast angle : 360.0\ntra_det : 24.1 ; speed : 10\n"
                   "ver_tube : 106.2 ; speed : 5\nver_det : 99.402\nROI (LTRB) : 0,20,1943,1535\n");
  g_autoptr (ConiferScan) first = open_folder ();
  assert_near (test_scan_setting (first, "pixel"), 0.15);
  assert_near (test_scan_setting (first, "angle-step"), -90);
  assert_near (test_scan_setting (first, "centre-row"), 1.5 + 1);
  g_assert_cmpstr (g_hash_table_lookup (first->settings, "centre"), ==, "auto");
  g_assert_cmpint (first->n_darks, ==, 1);
  g_assert_cmpint (g_array_index (first->flat_places, int, 1), ==, 5);

  test_write_text ("data settings XRE.txt",
                   "[CT-parameters IN]\nSOD=\"100.0\"\nSDD=\"200.0\"\nVoxel size=\"0.05\"\n"
                   "COR=\"3.25\"\n[Stored POIs]\nPixel size=\"9\"\n");
  g_autoptr (ConiferScan) second = open_folder ();
  assert_near (test_scan_setting (second, "pixel"), 0.1);
  assert_near (test_scan_setting (second, "centre"), 3.25);
}

static void test_flexray_geom (void) {
  write_flexray_images ();
  test_write_text ("scan_geom_corrected.geom",
                   "0 -60 0 0 140 0 .1 0 0 0 0 .1\n60 0 0 -140 0 0 0 .1 0 0 0 .1\n"
                   "0 60 0 0 -140 0 -.1 0 0 0 0 .1\n-60 0 0 140 0 0 0 -.1 0 0 0 .1\n"
                   "0 -60 0 0 140 0 .1 0 0 0 0 .1\n");
  g_autoptr (ConiferScan) scan = open_folder ();
  const ConiferView fourth_row = { { -60, 0, 0 }, { 140, 0, 0 }, { 0, 0, 0.1 }, { -0.0, 0.1, -0.0 } };
  g_assert_cmpmem (&scan->vectors[1], sizeof fourth_row, &fourth_row, sizeof fourth_row);
  assert_near (test_scan_setting (scan, "source-detector"), 200);
  assert_near (test_scan_setting (scan, "turn"), 90);
  g_assert_cmpstr (g_hash_table_lookup (scan->settings, "flip"), ==, "horizontal");
  assert_near (scan->angles_deg[1] - scan->angles_deg[0], 90);
}

static void test_rtk_tilts (void) {
  test_write_text ("geometry.xml", "<RTKThreeDCircularGeometry version='3'>"
                                   "<SourceToIsocenterDistance>100</SourceToIsocenterDistance>"
                                   "<SourceToDetectorDistance>150</SourceToDetectorDistance>"
                                   "<Projection><InPlaneAngle>90</InPlaneAngle></Projection>"
                                   "<Projection><OutOfPlaneAngle>30</OutOfPlaneAngle></Projection>"
                                   "</RTKThreeDCircularGeometry>");
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_near (scan->vectors[0].column_step_mm.z, 1);
  assert_near (scan->vectors[1].column_step_mm.x, 1);
  assert_near (scan->vectors[1].source_mm.z, -50);
}

static void add_stream (GsfOutput *folder, const char *name, const void *bytes, size_t n_bytes) {
  GsfOutput *stream = gsf_outfile_new_child (GSF_OUTFILE (folder), name, FALSE);
  g_assert_true (gsf_output_write (stream, n_bytes, bytes) && gsf_output_close (stream));
  g_object_unref (stream);
}

static void close_output (GsfOutput *output) {
  g_assert_true (gsf_output_close (output));
  g_object_unref (output);
}

static void write_txrm (gboolean many_references) {
  gsf_init ();
  GsfOutput *file = gsf_output_stdio_new (test_path ("a.txrm"), NULL);
  GsfOutfile *root = gsf_outfile_msole_new (file);
  GsfOutput *info = gsf_outfile_new_child (root, "ImageInfo", TRUE);
  add_stream (info, "NoOfImages", &(gint32){ 2 }, 4);
  add_stream (info, "ImageWidth", &(gint32){ 2 }, 4);
  add_stream (info, "imageheight", &(gint32){ 1 }, 4);
  add_stream (info, "DataType", &(gint32){ 5 }, 4);
  add_stream (info, "PixelSize", &(float){ 2 }, 4);
  add_stream (info, "Angles", (float[]){ -180, 0 }, 8);
  add_stream (info, "StoRADistance", (float[]){ -20, -20 }, 8);
  add_stream (info, "DtoRADistance", (float[]){ 60, 60 }, 8);
  close_output (info);
  GsfOutput *images = gsf_outfile_new_child (root, "ImageData1", TRUE);
  add_stream (images, "Image1", (guint16[]){ 100, 0 }, 4);
  add_stream (images, "Image2", (guint16[]){ 200, 0 }, 4);
  close_output (images);
  GsfOutput *reference =
      gsf_outfile_new_child (root, many_references ? "MultiReferenceData" : "ReferenceData", TRUE);
  add_stream (reference, "DataType", &(gint32){ 10 }, 4);
  add_stream (reference, many_references ? "Image1" : "Image", (float[]){ 900, 0 }, 8);
  if (many_references)
    add_stream (reference, "Image2", (float[]){ 800, 0 }, 8);
  close_output (reference);
  close_output (GSF_OUTPUT (root));
  g_object_unref (file);
}

static void test_zeiss_cone (void) {
  write_txrm (FALSE);
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_near (test_scan_setting (scan, "source-detector"), 80);
  assert_near (test_scan_setting (scan, "pixel"), 0.008);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 1), ==, 2);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_FLAT, 0), ==, 9);
}

static void test_zeiss_many_references (void) {
  write_txrm (TRUE);
  g_autoptr (ConiferScan) scan = open_folder ();
  g_assert_cmpint (scan->n_flats, ==, 2);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_FLAT, 1), ==, 8);
  g_assert_cmpint (g_array_index (scan->flat_places, int, 1), ==, 2);
}

static void write_data_exchange (const char *path, const float *pixels, const hsize_t size[3]) {
  g_auto (ConiferHdf5Id) file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) group = H5Gcreate2 (file, "exchange", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) space = H5Screate_simple (3, size, NULL);
  g_auto (ConiferHdf5Id) data =
      H5Dcreate2 (group, "data", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  g_assert_cmpint (H5Dwrite (data, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels), >=, 0);
}

static void test_hdf5_cut_short_while_open (void) {
  static float pixels[4][64][64];
  write_data_exchange (test_path ("a.h5"), pixels[0][0], (hsize_t[]){ 4, 64, 64 });
  g_autoptr (ConiferScan) scan = open_folder ();
  g_autoptr (GError) error = NULL;
  g_assert_true (test_scan_read (scan, CONIFER_FRAME_VIEW, 0, (ConiferRange){ 0, 64 }, pixels[0][0], NULL));
  g_assert_no_errno (truncate (test_path ("a.h5"), sizeof pixels / 2));
  g_assert_false (
      test_scan_read (scan, CONIFER_FRAME_VIEW, 3, (ConiferRange){ 0, 64 }, pixels[0][0], &error));
  test_assert_message (error, "a.h5: was cut short");
}

static void test_bruker_columns_by_name (void) {
  test_write_text ("a.log", "[Acquisition]\nNumber Of Files=3\nObject to Source (mm)=60\n");
  static const char *const spellings[] = {
    "CURVE, Y1, Y2\n0, 1.5, 7\n1, 2.5, 8\n2, 3.5, 9\n", "CURVE, Y2, Y1\n0, 7, 1.5\n1, 8, 2.5\n2, 9, 3.5\n",
    "Format,  CSV\r\r\nProperty of the curves, 2 3 1,000000 1,000000 \r\r\nCURVE, Y1, Y2\r\n"
    "0,000000, 1,500000, -7,000000\r\n1,000000, 2,500000, 8,000000\r\n2,000000, 3,500000, 9,000000\r\n",
    "Y2;Y1;CURVE\n7;1,5;0\n8;2,5;1\n9;3,5;2\n"
  };
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++) {
    test_write_text ("a_TS.csv", spellings[i]);
    g_autoptr (ConiferScan) scan = test_open_scan (test_path ("a.log"), NULL);
    g_assert_cmpfloat (scan->shifts[1].columns, ==, -2.5);
    g_assert_cmpfloat (scan->shifts[1].rows, ==, -8);
  }
}

static void test_bruker_connected_scans (void) {
  test_write_text ("a~01.log", "SkyScan\n[Acquisition]\nNumber Of Files=3\nNumber Of Columns=7\n"
                               "Number of connected scans=2\n");
  test_write_text ("a.log",
                   "[Reconstruction]\nSub-scan post alignment [0]=1\nSub-scan post alignment [1]=-2\n");
  g_autoptr (ConiferScan) scan = test_open_scan (test_path ("a~01.log"), NULL);
  assert_near (test_scan_setting (scan, "centre"), 3 - 2);
  g_assert_false (conifer_scan_check_not_replaced (scan, test_path ("a.log"), NULL));
}

static void test_rx_columns_in_another_order (void) {
  test_write_text ("unireconstruction.xml", "<unireconstruction/>");
  static const char *const headings[] = {
    "name;;source;;;Imager Center;;;Imager Right;;;Imager Top;;;\n;x;y;z;x;y;z;x;y;z;x;y;z\n",
    "name;;source;;;Imager Center;;;Imager Top;;;Imager Right;;;\n;z;y;x;x;y;z;x;y;z;x;y;z\n",
  };
  for (size_t i = 0; i < G_N_ELEMENTS (headings); i++) {
    g_autofree char *text = g_strconcat (headings[i], "img_0.tif;0;0;80;0;0;-80;0;9;-80;9;0;-80\n", NULL);
    test_write_text ("geom.csv", text);
    test_assert_refused (test_path ("unireconstruction.xml"), NULL, "the scanner's order");
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/scanners/nikon-offsets", test_nikon_offsets);
  g_test_add_func ("/scanners/nikon-laminography", test_nikon_laminography);
  g_test_add_func ("/scanners/nikon-images", test_nikon_images);
  g_test_add_func ("/scanners/nikon-binned-images", test_nikon_binned_images);
  g_test_add_func ("/scanners/nikon-uneven-angles", test_nikon_uneven_angles);
  g_test_add_func ("/scanners/refusals", test_refusals);
  g_test_add_func ("/scanners/bruker-columns-by-name", test_bruker_columns_by_name);
  g_test_add_func ("/scanners/bruker-connected-scans", test_bruker_connected_scans);
  g_test_add_func ("/scanners/rx-columns-in-another-order", test_rx_columns_in_another_order);
  g_test_add_func ("/scanners/hdf5-cut-short-while-open", test_hdf5_cut_short_while_open);
  g_test_add_func ("/scanners/waygate", test_waygate);
  g_test_add_func ("/scanners/flexray-settings", test_flexray_settings);
  g_test_add_func ("/scanners/flexray-geom", test_flexray_geom);
  g_test_add_func ("/scanners/rtk-tilts", test_rtk_tilts);
  g_test_add_func ("/scanners/zeiss-cone", test_zeiss_cone);
  g_test_add_func ("/scanners/zeiss-many-references", test_zeiss_many_references);
  return g_test_run ();
}
