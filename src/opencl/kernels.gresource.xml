<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/conifer_ct/opencl">
    <file alias="pixels.cl">pixels.i</file>
    <file alias="ray.cl">ray.i</file>
    <file alias="shear.cl">shear.i</file>
    <file alias="steps.cl">steps.i</file>
    <file alias="warp.cl">warp.i</file>
  </gresource>
</gresources>
