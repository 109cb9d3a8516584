/* The pores or grains, sorted by any column. Choosing a row moves the crosshair to it. */
#pragma once

#include "app/analysis/counter.h"

#include <adwaita.h>

enum { CONIFER_MOST_PIECES_LISTED = 5000 };

#define CONIFER_TYPE_PIECE_TABLE (conifer_piece_table_get_type ())
G_DECLARE_FINAL_TYPE (ConiferPieceTable, conifer_piece_table, CONIFER, PIECE_TABLE, AdwBin)

void conifer_piece_table_bind (ConiferPieceTable *self, ConiferViewer *viewer, ConiferCounter *counter);
