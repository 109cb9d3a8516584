// A see-through surface at one level. Inside it shows the overlay if there is one, else the transfer function.
uniform float surface_level;
uniform bool has_overlay;
uniform sampler3D overlay; // premultiplied
uniform vec3 overlay_placement[2];
uniform float overlay_voxel;

vec4 overlay_at (vec3 point) {
  return textureLod (overlay, point * overlay_placement[0] + overlay_placement[1], 0.0);
}

vec3 facing_normal (vec3 slope, Ray ray) {
  vec3 normal = normalize (slope - 1e-5 * ray.direction);
  return dot (normal, ray.direction) > 0.0 ? -normal : normal;
}

// Like glass, it shows most where the ray grazes it.
vec4 glass (Ray ray, vec3 point) {
  vec3 normal = facing_normal (slope_at (point), ray);
  float grazing = 1.0 + dot (normal, ray.direction);
  vec3 tint = has_overlay ? vec3 (0.66, 0.8, 0.93) : palette_at (surface_level).rgb; // an overlay has its own colours
  vec3 colour = light (tint, normal, ray.direction);
  return (has_overlay ? 0.5 : 1.0) * (0.08 + 0.36 * grazing * grazing) * vec4 (colour, 1.0);
}

vec4 overlay_layer (Ray ray, vec3 point) {
  vec4 paint = overlay_at (point);
  if (paint.a < 0.2)
    return vec4 (0.0);
  vec2 reach = vec2 (1.3 * overlay_voxel, 0.0);
  vec3 slope = vec3 (overlay_at (point - reach.xyy).a - overlay_at (point + reach.xyy).a,
                     overlay_at (point - reach.yxy).a - overlay_at (point + reach.yxy).a,
                     overlay_at (point - reach.yyx).a - overlay_at (point + reach.yyx).a);
  vec3 colour = light (paint.rgb / paint.a, facing_normal (slope, ray), ray.direction);
  return smoothstep (0.2, 0.45, paint.a) * vec4 (colour, 1.0);
}

Sight march (Ray ray) {
  vec4 sum = vec4 (0.0), solid = vec4 (0.0); // `solid` is the part that shadows fall on
  float solid_depth = NOWHERE, solid_level = 0.0, last_level = level_at (point_on (ray, ray.near));
  vec3 solid_normal = ray.face_normal;

  for (float depth = ray.near + ray.jitter * stride; depth < ray.far && sum.a < 0.98; depth += stride) {
    vec3 point = point_on (ray, depth);
    float level = level_at (point);
    if ((level > surface_level) != (last_level > surface_level))
      sum += (1.0 - sum.a) * glass (ray, point_on (ray, depth - stride * (level - surface_level) / (level - last_level)));
    last_level = level;

    if (has_overlay) {
      sum += (1.0 - sum.a) * overlay_layer (ray, point);
    } else if (level > clear_below) {
      vec4 material = palette_at (level);
      vec4 layer = (1.0 - sum.a) * step_opacity (material.a, stride) * vec4 (material.rgb, 1.0);
      if (material.a > 0.25) {
        vec3 normal = depth < ray.near + 2.0 * voxel ? ray.face_normal : facing_normal (slope_at (point), ray);
        layer.rgb = layer.a * light (material.rgb, normal, ray.direction);
        solid += layer;
        if (solid_depth == NOWHERE && solid.a > 0.2) {
          solid_depth = depth;
          solid_level = level;
          solid_normal = normal;
        }
      }
      sum += layer;
    }
  }

  if (solid_depth != NOWHERE)
    sum.rgb -= solid.rgb * (1.0 - openness (point_on (ray, solid_depth), solid_normal, solid_level));
  return Sight (sum, solid_depth);
}
