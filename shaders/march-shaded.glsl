// Front-to-back compositing through the transfer function.

bool is_clear (Ray ray, float depth) {
  return palette_at (level_at (point_on (ray, depth))).a < 0.04;
}

// Where material next begins. Finding that closely keeps the steps from showing on a surface.
float skip_clear (Ray ray, float start) {
  float depth = start;
  while (depth < ray.far && level_at (point_on (ray, depth)) < clear_below) // spares the palette in air
    depth += stride;
  while (depth < ray.far && is_clear (ray, depth))
    depth += stride;
  if (depth > start && depth < ray.far)
    for (float back = 0.5 * stride; back > 0.1 * stride; back *= 0.5)
      depth -= is_clear (ray, depth - back) ? 0.0 : back;
  return depth;
}

Sight march (Ray ray) {
  vec4 sum = vec4 (0.0);
  float surface_depth = NOWHERE, surface_level = 0.0, surface_opacity = 0.0;
  vec3 surface_normal = ray.face_normal;

  float depth = skip_clear (ray, ray.near + (is_clear (ray, ray.near) ? ray.jitter * stride : 0.0));
  while (depth < ray.far && sum.a < 0.98) {
    vec3 point = point_on (ray, depth);
    float level = level_at (point);
    vec4 material = palette_at (level);
    vec3 slope = slope_at (point);
    float steepness = length (slope);

    bool on_face = depth < ray.near + 2.0 * voxel && (steepness < 0.05 || material.a > 0.5);
    vec3 normal = on_face || steepness < 1e-5 ? ray.face_normal : slope / steepness;
    // Even material has no surface, and its slope is only noise. A cut is there to be read, so is lit evenly.
    float surfaceness = on_face ? 0.3 : smoothstep (0.002, 0.025, steepness);
    vec3 colour = mix (0.9 * material.rgb, light (material.rgb, normal, ray.direction), surfaceness);

    float thickness = stride * mix (1.0, 0.5, smoothstep (0.02, 0.1, steepness));
    sum += (1.0 - sum.a) * step_opacity (material.a, thickness) * vec4 (colour, 1.0);
    if (sum.a > 0.3 && surface_depth == NOWHERE && dot (normal, ray.direction) < 0.0) {
      surface_depth = depth;
      surface_level = level;
      surface_opacity = min (material.a, palette_at (level + 0.2).a); // a thin shell casts no shade
      surface_normal = normal;
    }
    depth = skip_clear (ray, depth + thickness);
  }

  if (surface_opacity > 0.25) {
    float lit = openness (point_on (ray, surface_depth), surface_normal, 0.85 * surface_level);
    sum.rgb *= mix (1.0, lit, smoothstep (0.25, 0.5, surface_opacity));
  }
  return Sight (sum, surface_depth);
}
