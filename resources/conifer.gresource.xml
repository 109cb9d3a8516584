<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/conifer_ct/Conifer">
    <file>style.css</file>
    <file alias="gtk/help-overlay.ui">../ui/help-overlay.ui</file>
    <file alias="ui/convergence.ui">../ui/convergence.ui</file>
    <file alias="ui/diagnosis-list.ui">../ui/diagnosis-list.ui</file>
    <file alias="ui/figure-form.ui">../ui/figure-form.ui</file>
    <file alias="ui/pin-list.ui">../ui/pin-list.ui</file>
    <file alias="ui/pores-panel.ui">../ui/pores-panel.ui</file>
    <file alias="ui/quality-panel.ui">../ui/quality-panel.ui</file>
    <file alias="ui/preset-menu.ui">../ui/preset-menu.ui</file>
    <file alias="ui/preferences-window.ui">../ui/preferences-window.ui</file>
    <file alias="ui/projection-page.ui">../ui/projection-page.ui</file>
    <file alias="ui/scanner-plots.ui">../ui/scanner-plots.ui</file>
    <file alias="ui/queue-page.ui">../ui/queue-page.ui</file>
    <file alias="ui/region-bar.ui">../ui/region-bar.ui</file>
    <file alias="ui/run-bar.ui">../ui/run-bar.ui</file>
    <file alias="ui/section.ui">../ui/section.ui</file>
    <file alias="ui/setting-row.ui">../ui/setting-row.ui</file>
    <file alias="ui/sidebar.ui">../ui/sidebar.ui</file>
    <file alias="ui/presentation-panel.ui">../ui/presentation-panel.ui</file>
    <file alias="ui/start-page.ui">../ui/start-page.ui</file>
    <file alias="ui/sweep-sheet.ui">../ui/sweep-sheet.ui</file>
    <file alias="ui/trial-page.ui">../ui/trial-page.ui</file>
    <file alias="ui/volume-page.ui">../ui/volume-page.ui</file>
    <file alias="ui/window.ui">../ui/window.ui</file>
  </gresource>
  <gresource prefix="/org/conifer_ct/Conifer/icons/scalable/actions">
    <file alias="conifer-pin-symbolic.svg">icons/conifer-pin-symbolic.svg</file>
    <file alias="conifer-present-symbolic.svg">icons/conifer-present-symbolic.svg</file>
    <file alias="conifer-projections-symbolic.svg">icons/conifer-projections-symbolic.svg</file>
    <file alias="conifer-queue-symbolic.svg">icons/conifer-queue-symbolic.svg</file>
    <file alias="conifer-sidebar-symbolic.svg">icons/conifer-sidebar-symbolic.svg</file>
    <file alias="conifer-trial-symbolic.svg">icons/conifer-trial-symbolic.svg</file>
    <file alias="conifer-volume-symbolic.svg">icons/conifer-volume-symbolic.svg</file>
  </gresource>
  <gresource prefix="/org/conifer_ct/Conifer/icons/scalable/apps">
    <file alias="org.conifer_ct.Conifer.svg">../data/icons/org.conifer_ct.Conifer.svg</file>
  </gresource>
</gresources>
