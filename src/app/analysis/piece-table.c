/* An item stands for a rank, and stays while the counts come and go. GTK would make every row anew for new
 * items, which is too slow to follow a solve. */
#include "app/analysis/piece-table.h"

#include "app/support/widgets.h"
#include "base/background.h"

enum { RANK, DIAMETER, VOLUME, SPHERICITY, N_COLUMNS };

typedef struct {
  ConiferPieceTable *table;
  int index;
  GtkColumnViewColumn *view;
} Column;

struct _ConiferPieceTable {
  AdwBin parent_instance;
  ConiferViewer *viewer;
  ConiferCensus *census;
  GListStore *ranks;
  GtkColumnView *view;
  Column columns[N_COLUMNS];
  GHashTable *cells; /* the list items on show, each with its Column */
};

G_DEFINE_FINAL_TYPE (ConiferPieceTable, conifer_piece_table, ADW_TYPE_BIN)
static G_DEFINE_QUARK (conifer_piece_rank, rank)

    static const ConiferPiece *piece_of (const ConiferPieceTable *self, gconstpointer item) {
  guint rank = item ? GPOINTER_TO_UINT (g_object_get_qdata ((GObject *) item, rank_quark ())) : G_MAXUINT;
  return self->census && rank < self->census->n_pieces ? &self->census->pieces[rank] : NULL;
}

static double value_of (const Column *column, gconstpointer item) {
  const ConiferPiece *piece = piece_of (column->table, item);
  return piece ? (double[]){ (double) (piece - column->table->census->pieces + 1), piece->diameter_mm,
                             piece->volume_mm3, piece->sphericity }[column->index]
               : 0;
}

static int compare (gconstpointer a, gconstpointer b, gpointer column) {
  double first = value_of (column, a), second = value_of (column, b);
  return (first > second) - (first < second);
}

static void show_cell (gpointer cell, gpointer data, gpointer unused) {
  const Column *column = data;
  double value = value_of (column, gtk_list_item_get_item (cell));
  g_autofree char *text = column->index == SPHERICITY              ? g_strdup_printf ("%.2f", value)
                          : column->index == RANK || value >= 1000 ? g_strdup_printf ("%.0f", value)
                                                                   : g_strdup_printf ("%#.3g", value);
  if (!g_ascii_isdigit (text[strlen (text) - 1]))
    text[strlen (text) - 1] = '\0';
  conifer_label_update (GTK_LABEL (gtk_list_item_get_child (cell)), text);
}

static void on_setup (const Column *column, GtkListItem *cell) {
  gtk_list_item_set_child (cell, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, NULL));
}

static void on_bind (Column *column, GtkListItem *cell) {
  g_hash_table_insert (column->table->cells, cell, column);
  show_cell (cell, column, NULL);
}

static void on_unbind (const Column *column, GtkListItem *cell) {
  g_hash_table_remove (column->table->cells, cell);
}

static void go_to_chosen (ConiferPieceTable *self) {
  GtkSingleSelection *selection = GTK_SINGLE_SELECTION (gtk_column_view_get_model (self->view));
  const ConiferPiece *piece = piece_of (self, gtk_single_selection_get_selected_item (selection));
  if (piece)
    conifer_viewer_set_crosshair_mm (self->viewer, piece->centre_mm);
}

static void set_length (ConiferPieceTable *self, guint wanted) {
  guint present = g_list_model_get_n_items (G_LIST_MODEL (self->ranks)), kept = MIN (present, wanted);
  g_autoptr (GPtrArray) added = g_ptr_array_new_with_free_func (g_object_unref);
  for (guint rank = present; rank < wanted; rank++) {
    GObject *item = g_object_new (G_TYPE_OBJECT, NULL);
    g_object_set_qdata (item, rank_quark (), GUINT_TO_POINTER (rank));
    g_ptr_array_add (added, item);
  }
  if (present != wanted)
    g_list_store_splice (self->ranks, kept, present - kept, added->pdata, added->len);
}

static void on_counted (ConiferPieceTable *self, ConiferCounter *counter) {
  const ConiferCensus *census = counter->census;
  if (census == self->census)
    return;
  /* The same rank is now another piece. */
  gtk_single_selection_set_selected (GTK_SINGLE_SELECTION (gtk_column_view_get_model (self->view)),
                                     GTK_INVALID_LIST_POSITION);
  conifer_free_in_background (self->census, (GDestroyNotify) conifer_census_unref);
  self->census = census ? conifer_census_ref (census) : NULL;
  if (!census)
    return;
  g_autofree char *diameter =
      g_strconcat ("Ø ", conifer_unit_symbol (CONIFER_UNIT_LENGTH, &census->grid), NULL);
  gtk_column_view_column_set_title (self->columns[DIAMETER].view, diameter);
  gtk_column_view_column_set_title (self->columns[VOLUME].view,
                                    conifer_unit_symbol (CONIFER_UNIT_VOLUME, &census->grid));
  gtk_sorter_changed (gtk_column_view_get_sorter (self->view), GTK_SORTER_CHANGE_DIFFERENT);
  set_length (self, (guint) MIN (census->n_pieces, CONIFER_MOST_PIECES_LISTED));
  g_hash_table_foreach (self->cells, show_cell, NULL);
}

void conifer_piece_table_bind (ConiferPieceTable *self, ConiferViewer *viewer, ConiferCounter *counter) {
  self->viewer = viewer;
  conifer_listen (counter, "changed", on_counted, self);
}

static void add_column (ConiferPieceTable *self, int index, const char *title) {
  Column *column = &self->columns[index];
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_signal_connect_swapped (factory, "setup", G_CALLBACK (on_setup), column);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (on_bind), column);
  g_signal_connect_swapped (factory, "unbind", G_CALLBACK (on_unbind), column);
  g_autoptr (GtkColumnViewColumn) view = gtk_column_view_column_new (title, factory);
  g_autoptr (GtkCustomSorter) sorter = gtk_custom_sorter_new (compare, column, NULL);
  *column = (Column){ self, index, view };
  gtk_column_view_column_set_sorter (view, GTK_SORTER (sorter));
  gtk_column_view_column_set_expand (view, TRUE);
  gtk_column_view_append_column (self->view, view);
}

static void conifer_piece_table_finalize (GObject *object) {
  ConiferPieceTable *self = CONIFER_PIECE_TABLE (object);
  conifer_free_in_background (self->census, (GDestroyNotify) conifer_census_unref);
  g_hash_table_unref (self->cells);
  G_OBJECT_CLASS (conifer_piece_table_parent_class)->finalize (object);
}

static void conifer_piece_table_class_init (ConiferPieceTableClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_piece_table_finalize;
}

static void conifer_piece_table_init (ConiferPieceTable *self) {
  const char *titles[N_COLUMNS] = { "#", "", "", "Ψ" };
  self->cells = g_hash_table_new (NULL, NULL);
  self->ranks = g_list_store_new (G_TYPE_OBJECT);
  self->view = g_object_new (GTK_TYPE_COLUMN_VIEW, "reorderable", FALSE, NULL);
  for (int i = 0; i < N_COLUMNS; i++)
    add_column (self, i, titles[i]);
  g_autoptr (GtkSortListModel) sorted = gtk_sort_list_model_new (
      G_LIST_MODEL (self->ranks), g_object_ref (gtk_column_view_get_sorter (self->view)));
  g_autoptr (GtkSingleSelection) selection = g_object_new (GTK_TYPE_SINGLE_SELECTION, "autoselect", FALSE,
                                                           "can-unselect", TRUE, "model", sorted, NULL);
  gtk_column_view_set_model (self->view, GTK_SELECTION_MODEL (selection));
  conifer_listen (selection, "notify::selected-item", go_to_chosen, self);
  conifer_listen (self->view, "activate", go_to_chosen, self);
  gtk_widget_set_tooltip_text (gtk_widget_get_first_child (GTK_WIDGET (self->view)),
                               _ ("Rank, diameter, volume and sphericity. Click one to sort by it"));
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "data-table");
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "numeric");
  adw_bin_set_child (ADW_BIN (self),
                     g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, "has-frame", TRUE, NULL));
}
