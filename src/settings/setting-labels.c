#include "settings/settings.h"

#include <glib/gi18n-lib.h>

/* Words that are not here, such as "uint16", stand for themselves. */
static const char *const WORD_LABELS[][2] = {
  { "attenuation", N_ ("Attenuation") },
  { "auto", N_ ("Automatic") },
  { "both", N_ ("Both") },
  { "cg", N_ ("Conjugate gradients") },
  { "coarse", N_ ("Coarse grid") },
  { "cone", N_ ("Cone") },
  { "cosine", N_ ("Cosine") },
  { "counts", N_ ("Counts") },
  { "cubic", N_ ("Cubic") },
  { "current", N_ ("Current") },
  { "cylinder", N_ ("Cylinder") },
  { "directional", N_ ("Directional") },
  { "fdk", "FDK" },
  { "flat", N_ ("Plane") },
  { "float", N_ ("Float") },
  { "given", N_ ("As given") },
  { "gradient", N_ ("Gradient descent") },
  { "half", N_ ("Half") },
  { "hamming", "Hamming" },
  { "hann", "Hann" },
  { "horizontal", N_ ("Left for right") },
  { "huber", "Huber" },
  { "inverted", N_ ("Inverted") },
  { "isolated", N_ ("Isolated") },
  { "linear", N_ ("Linear") },
  { "mbir", "MBIR" },
  { "mixed", N_ ("Mixed") },
  { "mlem", "MLEM" },
  { "named", N_ ("As named") },
  { "nearest", N_ ("Nearest") },
  { "none", N_ ("None") },
  { "off", N_ ("Off") },
  { "on", N_ ("On") },
  { "os-sart", "OS-SART" },
  { "parallel", N_ ("Parallel") },
  { "pine-cone", N_ ("Pine cone") },
  { "projections", N_ ("Projections") },
  { "quadratic", N_ ("Quadratic") },
  { "ram-lak", "Ram-Lak" },
  { "ray", N_ ("Ray-driven") },
  { "reversed", N_ ("Reversed") },
  { "shear", N_ ("Shear-warp") },
  { "shepp-logan", "Shepp-Logan" },
  { "sinograms", N_ ("Sinograms") },
  { "sirt", "SIRT" },
  { "swapped", N_ ("Swapped") },
  { "tv", N_ ("Total variation") },
  { "vertical", N_ ("Top for bottom") },
  { "zero", N_ ("Zero") },
};

const char *conifer_setting_word_label (const char *word) {
  for (size_t i = 0; i < G_N_ELEMENTS (WORD_LABELS); i++)
    if (g_str_equal (word, WORD_LABELS[i][0]))
      return _ (WORD_LABELS[i][1]);
  return word;
}

const char *conifer_group_label (ConiferGroup group) {
  static const char *const LABELS[CONIFER_N_GROUPS] = {
    N_ ("Scan"),   N_ ("Geometry"),  N_ ("Corrections"), N_ ("Volume"),
    N_ ("Method"), N_ ("Computing"), N_ ("Output"),      N_ ("Simulation"),
  };
  return _ (LABELS[group]);
}

const char *conifer_origin_label (ConiferOrigin origin) {
  static const char *const LABELS[] = {
    N_ ("default"), N_ ("from the scanner"), N_ ("measured"), N_ ("from the project"), N_ ("typed"),
  };
  return _ (LABELS[origin]);
}

const char *conifer_origin_name (ConiferOrigin origin) {
  static const char *const NAMES[] = { "default", "scanner", "measured", "project", "typed" };
  return NAMES[origin];
}

char *conifer_setting_syntax (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  GString *syntax = g_string_new (info->placeholder);
  if (!info->placeholder && info->type != CONIFER_SETTING_CHOICE)
    g_string_append (syntax, info->type == CONIFER_SETTING_INTEGER ? "N" : "NUMBER");
  for (int i = 0; info->words && info->words[i]; i++)
    g_string_append_printf (syntax, "%s%s", syntax->len ? "|" : "", info->words[i]);
  return g_string_free (syntax, FALSE);
}
