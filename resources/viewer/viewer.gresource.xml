<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/conifer_ct/Conifer/viewer">
    <file>viewer.css</file>
    <file>viewer-align.ui</file>
    <file>viewer-bar.ui</file>
    <file>viewer-look.ui</file>
    <file>viewer-main.ui</file>
    <file>viewer-measure.ui</file>
  </gresource>
  <gresource prefix="/org/conifer_ct/Conifer/viewer/icons/scalable/actions">
    <file>conifer-colours-symbolic.svg</file>
    <file>conifer-flip-symbolic.svg</file>
    <file>conifer-maximise-symbolic.svg</file>
    <file>conifer-panes-symbolic.svg</file>
    <file>conifer-picture-symbolic.svg</file>
  </gresource>
</gresources>
