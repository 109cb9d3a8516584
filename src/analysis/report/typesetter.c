#include "analysis/report/typesetter.h"

#include "config.h"

#include <cairo-pdf.h>
#include <gmodule.h>
#include <math.h>
#include <pango/pangocairo.h>

/* A4, in points. */
static const double PAGE_WIDTH = 595.28, PAGE_HEIGHT = 841.89, MARGIN = 54, WIDTH = 595.28 - 2 * 54;
static const double GAP = 10, NUMBER_WIDTH = 20, PLATE_WIDTH = (595.28 - 2 * 54 - 2 * 10) / 3,
                    CHART_HEIGHT = 90;

#define BODY "Sans 9"
#define BOLD "Sans Bold 9"
#define SMALL "Sans 7.5"

typedef struct {
  cairo_t *cr;
  PangoLayout *layout;
  const char *title;
  double y;
  int page;
  gboolean is_dry; /* passages only move `y`, to be measured */
} Sheet;

typedef struct {
  double x, y, width;
  PangoAlignment alignment;
} Place;

static double lay_out (Sheet *sheet, const char *font, const char *text, Place place) {
  PangoFontDescription *description = pango_font_description_from_string (font);
  pango_layout_set_font_description (sheet->layout, description);
  pango_font_description_free (description);
  pango_layout_set_width (sheet->layout, pango_units_from_double (place.width));
  pango_layout_set_alignment (sheet->layout, place.alignment);
  pango_layout_set_text (sheet->layout, text, -1);
  int height;
  pango_layout_get_size (sheet->layout, NULL, &height);
  return pango_units_to_double (height);
}

/* Returns its height. */
static double put (Sheet *sheet, const char *font, double grey, const char *text, Place place) {
  double height = lay_out (sheet, font, text, place);
  if (!sheet->is_dry) {
    cairo_set_source_rgb (sheet->cr, grey, grey, grey);
    cairo_move_to (sheet->cr, place.x, place.y);
    pango_cairo_show_layout (sheet->cr, sheet->layout);
  }
  return height;
}

static void fill (Sheet *sheet, guint32 colour, double x, double y, double width, double height) {
  if (sheet->is_dry)
    return;
  cairo_set_source_rgb (sheet->cr, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                        (colour & 255) / 255.0);
  cairo_rectangle (sheet->cr, x, y, width, height);
  cairo_fill (sheet->cr);
}

static void end_page (Sheet *sheet) {
  g_autofree char *number = g_strdup_printf ("%d", ++sheet->page);
  double y = PAGE_HEIGHT - MARGIN + 16;
  put (sheet, SMALL, 0.4, sheet->title, (Place){ MARGIN, y, WIDTH - 30 });
  put (sheet, SMALL, 0.4, number, (Place){ MARGIN, y, WIDTH, PANGO_ALIGN_RIGHT });
  cairo_show_page (sheet->cr);
  sheet->y = MARGIN;
}

/* Returns whether it began a page. */
static gboolean make_room (Sheet *sheet, double height) {
  gboolean is_full = !sheet->is_dry && sheet->y > MARGIN && sheet->y + height > PAGE_HEIGHT - MARGIN;
  if (is_full)
    end_page (sheet);
  return is_full;
}

static void draw_marks (cairo_t *cr, const GArray *marks, double width, double height) {
  cairo_rectangle (cr, 0, 0, width, height);
  cairo_clip (cr);
  for (guint i = 0; i < marks->len; i++) {
    ConiferMarkPoint point = g_array_index (marks, ConiferMarkPoint, i);
    if (isfinite (point.x + point.y))
      cairo_line_to (cr, point.x * width, point.y * height);
    else
      cairo_new_sub_path (cr);
  }
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_source_rgb (cr, 0, 0, 0);
  cairo_set_line_width (cr, 1.4);
  cairo_stroke_preserve (cr);
  cairo_set_source_rgb (cr, 1, 0.85, 0.1);
  cairo_set_line_width (cr, 0.7);
  cairo_stroke (cr);
}

/* Returns its height, with the scale and the caption below it. */
static double put_plate (Sheet *sheet, const ConiferPlate *plate, double x) {
  double scale = PLATE_WIDTH / MAX (plate->width, plate->height), width = scale * plate->width;
  double y = sheet->y + scale * plate->height + 3, bar = plate->scale_share * width;
  if (!sheet->is_dry) {
    cairo_t *cr = sheet->cr;
    cairo_surface_t *image = cairo_image_surface_create_for_data (
        (guchar *) plate->pixels, CAIRO_FORMAT_RGB24, plate->width, plate->height, 4 * plate->width);
    cairo_save (cr);
    cairo_translate (cr, x, sheet->y);
    cairo_save (cr);
    cairo_scale (cr, scale, scale);
    cairo_set_source_surface (cr, image, 0, 0);
    cairo_paint (cr);
    cairo_restore (cr);
    draw_marks (cr, plate->marks, width, scale * plate->height);
    cairo_restore (cr);
    cairo_surface_destroy (image);
  }
  fill (sheet, 0, x, y + 3.5, bar, 2.5);
  y += put (sheet, SMALL, 0, plate->scale_text, (Place){ x + bar + 4, y, PLATE_WIDTH - bar - 4 });
  return y + put (sheet, SMALL, 0.35, plate->caption, (Place){ x, y, PLATE_WIDTH }) - sheet->y;
}

static void put_plates (Sheet *sheet, const ConiferPassage *passage) {
  double height = 0;
  for (guint i = 0; i < passage->plates->len; i++)
    height = fmax (height, put_plate (sheet, passage->plates->pdata[i], MARGIN + i * (PLATE_WIDTH + GAP)));
  sheet->y += height;
}

static void put_list (Sheet *sheet, const ConiferPassage *passage) {
  double indent = passage->plates->len ? PLATE_WIDTH + GAP : 0, bottom = sheet->y;
  double x = MARGIN + indent, label_width = (indent > 0 ? 0.7 : 1) * PLATE_WIDTH,
         value_width = WIDTH - indent - label_width - GAP;
  if (passage->plates->len)
    bottom += put_plate (sheet, passage->plates->pdata[0], MARGIN);
  if (passage->text)
    sheet->y += put (sheet, BOLD, 0, passage->text, (Place){ x, sheet->y, WIDTH - indent }) + 3;
  for (guint i = 0; i + 1 < passage->cells->len; i += 2) {
    const char *label = passage->cells->pdata[i], *value = passage->cells->pdata[i + 1];
    if (make_room (sheet, lay_out (sheet, BODY, value, (Place){ .width = value_width })))
      bottom = MARGIN;
    sheet->y += 2
                + fmax (put (sheet, BODY, 0.35, label, (Place){ x, sheet->y, label_width }),
                        put (sheet, BODY, 0, value, (Place){ x + label_width + GAP, sheet->y, value_width }));
  }
  sheet->y = fmax (sheet->y, bottom);
}

static void put_row (Sheet *sheet, const ConiferPassage *passage, guint row) {
  double width = (WIDTH - NUMBER_WIDTH) / (passage->n_columns - 1), height = 0;
  for (int i = 0; i < passage->n_columns; i++)
    height =
        fmax (height, put (sheet, row ? BODY : BOLD, 0, passage->cells->pdata[row * passage->n_columns + i],
                           (Place){ MARGIN + NUMBER_WIDTH + (i - 1) * width, sheet->y + 1.5, width - 3,
                                    PANGO_ALIGN_RIGHT }));
  sheet->y += height + 3;
  fill (sheet, row ? 0xdddddd : 0x555555, MARGIN, sheet->y, WIDTH, 0.4);
}

static void put_table (Sheet *sheet, const ConiferPassage *passage) {
  for (guint row = 0; row < passage->cells->len / (guint) passage->n_columns; row++) {
    if (make_room (sheet, row ? 16 : 70) && row > 0)
      put_row (sheet, passage, 0);
    put_row (sheet, passage, row);
  }
}

static void put_bars (Sheet *sheet, const ConiferPassage *passage) {
  guint count = passage->cells->len - 1;
  double width = (WIDTH - 2 * GAP) / count, base = sheet->y + CHART_HEIGHT + 12, most = 1, below = 0;
  for (guint i = 0; i < count; i++)
    most = fmax (most, (double) passage->bars[i]);
  for (guint i = 0; i <= count; i++) {
    double x = MARGIN + GAP + i * width,
           height = i < count ? CHART_HEIGHT * (double) passage->bars[i] / most : 0;
    g_autofree char *number = height > 0 ? g_strdup_printf ("%zu", passage->bars[i]) : g_strdup ("");
    fill (sheet, 0x3b6ea5, x + 0.5, base - height, width - 1, height);
    put (sheet, "Sans 6", 0.3, number,
         (Place){ x - width, base - height - 9, 3 * width, PANGO_ALIGN_CENTER });
    fill (sheet, 0, x - 0.2, base, 0.4, 3);
    if (i % 2 == 0)
      below = put (sheet, SMALL, 0, passage->cells->pdata[i],
                   (Place){ x - width, base + 4, 2 * width, PANGO_ALIGN_CENTER });
  }
  fill (sheet, 0, MARGIN + GAP, base, count * width, 0.4);
  sheet->y = base + 5 + below;
  sheet->y += put (sheet, SMALL, 0.35, passage->text, (Place){ MARGIN, sheet->y, WIDTH, PANGO_ALIGN_CENTER });
}

static void put_passage (Sheet *sheet, const ConiferPassage *passage) {
  static const char *const FONTS[] = { "Sans Bold 17", "Sans Bold 12", BODY, "Monospace 8" };
  static void (*const PUT[]) (Sheet *, const ConiferPassage *) = { put_list, put_table, put_plates,
                                                                   put_bars };
  sheet->y += passage->kind == CONIFER_PASSAGE_HEADING && sheet->y > MARGIN ? GAP : 0;
  if (passage->kind < CONIFER_PASSAGE_LIST)
    sheet->y += put (sheet, FONTS[passage->kind], 0, passage->text, (Place){ MARGIN, sheet->y, WIDTH });
  else
    PUT[passage->kind - CONIFER_PASSAGE_LIST](sheet, passage);
  sheet->y += 0.7 * GAP;
}

/* What must stay on one page: a heading with what follows it, and any passage but a long list or table. */
static double unbroken_height (const Sheet *sheet, ConiferPassage *const *passages, guint count) {
  Sheet dry = *sheet;
  dry.is_dry = TRUE;
  put_passage (&dry, passages[0]);
  double height = dry.y - sheet->y;
  if (passages[0]->kind == CONIFER_PASSAGE_HEADING && count > 1)
    return height + unbroken_height (sheet, passages + 1, count - 1);
  return passages[0]->kind == CONIFER_PASSAGE_TABLE || height > PAGE_HEIGHT / 3 ? fmin (height, 80) : height;
}

static cairo_status_t collect (void *bytes, const guchar *data, unsigned length) {
  g_byte_array_append (bytes, data, length);
  return CAIRO_STATUS_SUCCESS;
}

/* In points, unhinted, and with no hyphen added where a path or a command is broken. */
static PangoLayout *new_layout (void) {
  PangoFontMap *fonts = pango_cairo_font_map_new ();
  PangoContext *context = pango_font_map_create_context (fonts);
  cairo_font_options_t *options = cairo_font_options_create ();
  cairo_font_options_set_hint_metrics (options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_NONE);
  pango_cairo_context_set_font_options (context, options);
  pango_cairo_context_set_resolution (context, 72);
  pango_context_set_round_glyph_positions (context, FALSE);
  PangoLayout *layout = pango_layout_new (context);
  PangoAttrList *attributes = pango_attr_list_new ();
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  pango_attr_list_insert (attributes, pango_attr_font_features_new ("liga 0, tnum 1"));
  pango_layout_set_attributes (layout, attributes);
  pango_layout_set_wrap (layout, PANGO_WRAP_WORD_CHAR);
  pango_attr_list_unref (attributes);
  cairo_font_options_destroy (options);
  g_object_unref (context);
  g_object_unref (fonts);
  return layout;
}

static GByteArray *typeset (const GPtrArray *list, const char **why_not) {
  ConiferPassage *const *passages = (ConiferPassage **) list->pdata;
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  cairo_surface_t *surface = cairo_pdf_surface_create_for_stream (collect, bytes, PAGE_WIDTH, PAGE_HEIGHT);
  cairo_pdf_surface_set_metadata (surface, CAIRO_PDF_METADATA_TITLE, passages[0]->text);
  cairo_pdf_surface_set_metadata (surface, CAIRO_PDF_METADATA_CREATOR, "Conifer " CONIFER_VERSION);
  Sheet sheet = { cairo_create (surface), new_layout (), passages[0]->text, MARGIN };
  for (guint i = 0; i < list->len; i++) {
    make_room (&sheet, unbroken_height (&sheet, passages + i, list->len - i));
    put_passage (&sheet, passages[i]);
  }
  end_page (&sheet);
  cairo_status_t status = cairo_status (sheet.cr);
  cairo_destroy (sheet.cr);
  cairo_surface_finish (surface);
  status = status ? status : cairo_surface_status (surface);
  cairo_surface_destroy (surface);
  g_object_unref (sheet.layout);
  *why_not = cairo_status_to_string (status);
  return status == CAIRO_STATUS_SUCCESS ? g_steal_pointer (&bytes) : NULL;
}

G_MODULE_EXPORT const ConiferTypesetter *conifer_typesetter_entry (void) {
  static const ConiferTypesetter typesetter = { CONIFER_VERSION, typeset };
  return &typesetter;
}
