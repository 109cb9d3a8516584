// Studio lights that move with the camera.

uniform bool casts_shadows; // which a draft has no time for

vec3 key_light () {
  return normalize (0.75 * up - 0.55 * right - 0.75 * forward);
}

// Cubed, so that the lower part of the editor's scale is spent on see-through material.
float step_opacity (float opacity, float thickness) {
  return 1.0 - exp (-260.0 * thickness * opacity * opacity * opacity);
}

// In levels a voxel, toward lower values.
vec3 slope_at (vec3 point) {
  vec2 reach = vec2 (1.2 * voxel, 0.0);
  return vec3 (level_at (point - reach.xyy) - level_at (point + reach.xyy),
               level_at (point - reach.yxy) - level_at (point + reach.yxy),
               level_at (point - reach.yyx) - level_at (point + reach.yyx)) / 2.4;
}

vec3 light (vec3 albedo, vec3 normal, vec3 direction) {
  vec3 key = key_light ();
  vec3 fill = normalize (0.9 * right - 0.2 * up - 0.4 * forward);
  vec3 facing = dot (normal, direction) > 0.0 ? -normal : normal;

  vec3 diffuse = vec3 (0.27, 0.27, 0.30) + vec3 (0.86, 0.83, 0.77) * max (dot (facing, key), 0.0)
                 + vec3 (0.16, 0.20, 0.27) * max (dot (facing, fill), 0.0);
  float gloss = pow (max (dot (facing, normalize (key - direction)), 0.0), 40.0);
  float rim = pow (clamp (1.0 + dot (facing, direction), 0.0, 1.0), 3.0);
  return albedo * diffuse + 0.22 * gloss + rim * vec3 (0.10, 0.12, 0.16);
}

// The share of the key light that reaches a point. The light is a disc, so shadows soften with distance.
float daylight (vec3 point, float solid) {
  const int RAYS = 6, STEPS = 20;
  vec3 key = key_light (), tangent = normalize (cross (key, up)), bitangent = cross (key, tangent);
  float lit = 0.0;

  for (int i = 0; i < RAYS; i++) {
    float turn = 2.39996 * float (i), spread = 0.14 * sqrt ((float (i) + 0.5) / float (RAYS));
    vec3 way = key + spread * (cos (turn) * tangent + sin (turn) * bitangent);
    float passed = 1.0;
    for (int k = 0; k < STEPS && passed > 0.02; k++) {
      float along = (float (k) + (float (i) + 0.5) / float (RAYS)) / float (STEPS);
      vec3 probe = point + (0.1 * along + 0.8 * along * along) * way;
      passed *= is_shown (probe) ? 1.0 - smoothstep (0.8 * solid, 1.3 * solid + 0.01, level_at (probe)) : 1.0;
    }
    lit += passed;
  }
  return lit / float (RAYS);
}

// Ambient occlusion and shadow: 1 in the open and less in a crevice, from probes on a spiral over the hemisphere.
// Whatever lies above the level `solid` casts shade.
float openness (vec3 point, vec3 normal, float solid) {
  const int PROBES = 40;
  vec3 tangent = normalize (cross (normal, up + 0.5 * forward)); // no seam on any surface that faces the eye
  vec3 bitangent = cross (normal, tangent);
  float blocked = 0.0;

  for (int i = 0; i < PROBES; i++) {
    float spread = sqrt ((float (i) + 0.5) / float (PROBES)) * 0.95;
    float turn = 2.39996 * float (i);
    vec3 way = spread * (cos (turn) * tangent + sin (turn) * bitangent) + sqrt (1.0 - spread * spread) * normal;
    vec3 probe = point + 1.5 * voxel * normal + (0.015 + 0.13 * fract (0.7549 * float (i))) * way;
    blocked += is_shown (probe) ? smoothstep (0.3 * solid, 1.4 * solid + 0.01, level_at (probe)) : 0.0;
  }
  float open = max (1.0 - 1.15 * blocked / float (PROBES), 0.22);
  // A surface that faces away from the light is dark already.
  float exposure = casts_shadows ? 0.5 * smoothstep (0.0, 0.5, dot (normal, key_light ())) : 0.0;
  return exposure > 0.0 ? open * mix (1.0, daylight (point + 2.0 * voxel * normal, solid), exposure) : open;
}
