<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/conifer_ct/Conifer/shaders">
    <file>cover.vert</file>
    <file>cast.frag</file>
    <file>present.frag</file>
    <file>cast.comp</file>
    <file>lighting.glsl</file>
    <file>march-difference.glsl</file>
    <file>march-glass.glsl</file>
    <file>march-maximum.glsl</file>
    <file>march-shaded.glsl</file>
    <file>march-surface.glsl</file>
    <file>picture.glsl</file>
    <file>volume.glsl</file>
  </gresource>
</gresources>
