/* Shared by the window's files: window.c keeps it in step with the models, window-actions.c has the commands
 * for the run and the view, window-opening.c and window-saving.c those for files, window-worksheet.c keeps
 * the measurements, window-losses.c asks before work is lost, and window-recovery.c deals with crashes,
 * signals and failed devices. */
#pragma once

#include "app/analysis/counter.h"
#include "app/model/autosave.h"
#include "app/pages/projection-page.h"
#include "app/pages/queue-page.h"
#include "app/pages/recorder.h"
#include "app/pages/trial-page.h"
#include "app/sidebar/sidebar.h"
#include "app/support/question.h"
#include "app/support/toast.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/figure.h"
#include "app/window.h"

/* Each kind costs more than those before it; the last two end the process. */
typedef enum {
  CONIFER_INTENT_NONE,
  CONIFER_INTENT_RUN,
  CONIFER_INTENT_OPEN,
  CONIFER_INTENT_CLOSE,
  CONIFER_INTENT_RESTART
} ConiferIntentKind;

/* What the user asked for before being asked about unsaved work. */
typedef struct {
  ConiferIntentKind kind;
  ConiferOpenAs as;
  char *path;
  gboolean goes_back;   /* to the last scan, with the settings that it had */
  gboolean awaits_save; /* the answer was to save first */
} ConiferIntent;

typedef void (*ConiferWriteFunc) (ConiferWindow *self, ConiferDestination destination);

struct _ConiferWindow {
  AdwApplicationWindow parent_instance;
  GtkStack *phases, *centre;
  AdwViewStack *pages;
  GtkWidget *header, *status_bar, *activity, *edit_buttons, *view_buttons, *back_button;
  ConiferSidebar *sidebar;
  ConiferProjectionPage *projection_page;
  ConiferTrialPage *trial_page;
  ConiferVolumePage *volume_page;
  ConiferQueuePage *queue_page;
  AdwStatusPage *loading_page;
  GtkProgressBar *loading_progress, *activity_progress;
  GtkLabel *scan_label, *activity_label, *device_label, *upload_label;
  GMenu *recent_menu;

  ConiferModels models;
  ConiferSaver *saver;
  ConiferAutosave *autosave;
  ConiferRecorder *recorder;
  ConiferIntent intent;
  ConiferProject *last_scan; /* as it was when something else was opened; or NULL */
  /* What is being saved, while its file is chosen. */
  ConiferWriteFunc write;
  const char *ending; /* static; NULL for a volume, whose format gives it */
  char *save_path;
  GdkTexture *picture;
  GBytes *contents;
  guint pin_to_save; /* 0 for the present volume */
  ConiferExportJob job;
  ConiferFigure figure;  /* the last that was asked for */
  GCancellable *drawing; /* while a figure is drawn */
  ConiferRecording recording;
  ConiferPane filmed;

  char *worksheet_path;               /* where the measurements are kept; NULL until they have a file */
  ConiferWorksheet *stored_worksheet; /* as that file has them, or is about to */
  ConiferCounter *counter;            /* the pores panel's */
  gboolean presenting;
  gboolean runs_on_opening;
};

void conifer_window_add_run_actions (ConiferWindow *self);
void conifer_window_add_opening_actions (ConiferWindow *self);
void conifer_window_add_saving_actions (ConiferWindow *self);
/* Asks for a file, whose suggested name is the scan's followed by `tail`, and has the saver write it. The
 * ending is static, and added where the name lacks it; "" takes any name. Takes the job's data. */
void conifer_window_export (ConiferWindow *self, const char *title, const char *tail, const char *ending,
                            ConiferExportJob job);
void conifer_window_drop_export (ConiferWindow *self);
void conifer_window_stop_drawing (ConiferWindow *self);
void conifer_window_add_analysis (ConiferWindow *self);
void conifer_window_keep_worksheet (ConiferWindow *self);
gboolean conifer_window_has_unsaved_gauges (ConiferWindow *self);
void conifer_window_guard_work (ConiferWindow *self);

void conifer_window_update (ConiferWindow *self);
void conifer_window_update_actions (ConiferWindow *self);
void conifer_window_show_page (ConiferWindow *self, const char *name);

/* Asks first, if work would be lost. */
void conifer_window_intend (ConiferWindow *self, ConiferIntent intent);
void conifer_window_forget_intent (ConiferWindow *self);

void conifer_window_restart (ConiferWindow *self);
/* FALSE if the run's error is not a device's failure. */
gboolean conifer_window_offer_another_device (ConiferWindow *self, const GError *error);
