// One pixel: the backdrop, the volume as march () sees it, and the boxes' edges.
uniform float pixel_angle;
uniform vec2 cell_centre, cell_size;
uniform vec3 region[2];
uniform vec2 line_opacity; // of the volume's box and the region's
uniform float line_width;
uniform bool shows_planes;
uniform vec3 planes_point, plane_normals[3];
uniform vec2 plane_contrast; // gain and offset, from a level to a grey

Ray make_ray (vec2 pixel) {
  vec2 offset = (pixel - cell_centre) * pixel_angle;
  vec3 direction = normalize (forward + offset.x * right + offset.y * up);
  direction += 1e-7 * step (abs (direction), vec3 (1e-8)); // never parallel to a face

  vec3 to_lower = (kept[0] - eye) / direction, to_upper = (kept[1] - eye) / direction;
  vec3 entries = min (to_lower, to_upper), exits = max (to_lower, to_upper);
  float near = max (max (entries.x, entries.y), entries.z), far = min (min (exits.x, exits.y), exits.z);
  vec3 normal = normalize (-sign (direction) * step (near, entries));

  float approach = dot (direction, clip_normal);
  float to_cut = (clip_offset - dot (eye, clip_normal)) / (abs (approach) < 1e-7 ? 1e-7 : approach);
  if (approach > -1e-7) {
    far = min (far, to_cut);
  } else if (to_cut > near) {
    near = to_cut;
    normal = clip_normal;
  }

  // Jimenez's interleaved gradient noise.
  float jitter = fract (52.9829189 * fract (dot (pixel, vec2 (0.06711056, 0.00583715))));
  return Ray (direction, max (near, 0.0), far, normal, jitter);
}

// How much of the pixel a box's edges cover: those before `depth`, and those behind it.
vec2 edges (Ray ray, vec3 lower, vec3 upper, float depth) {
  vec2 cover = vec2 (0.0);
  vec3 origin = eye, direction = ray.direction;

  for (int axis = 0; axis < 3; axis++) {
    for (int corner = 0; corner < 4; corner++) {
      vec2 edge = mix (lower.xy, upper.xy, vec2 (float (corner & 1), float (corner >> 1)));
      float closest = dot (edge - origin.xy, direction.xy) / dot (direction.xy, direction.xy);
      vec3 point = origin + closest * direction;
      float pixels = distance (point, vec3 (edge, clamp (point.z, lower.z, upper.z))) / (closest * pixel_angle);
      float amount = closest > 0.0 ? clamp (0.6 * line_width + 0.5 - pixels, 0.0, 1.0) : 0.0;
      cover = max (cover, closest < depth ? vec2 (amount, 0.0) : vec2 (0.0, amount));
    }
    origin = origin.yzx;
    direction = direction.yzx;
    lower = lower.yzx;
    upper = upper.yzx;
  }
  return cover;
}

// The nearest slice that the ray meets in the sample. In air a slice is only a veil, in its axis's colour.
Sight meet_planes (Ray ray) {
  Sight sight = Sight (vec4 (0.0), NOWHERE);
  vec3 veil = vec3 (0.0);
  for (int i = 0; i < 3; i++) {
    float depth = dot (planes_point - eye, plane_normals[i]) / dot (ray.direction, plane_normals[i]);
    if (!(depth > ray.near && depth < ray.far))
      continue;
    float grey = min (level_at (point_on (ray, depth)) * plane_contrast.x + plane_contrast.y, 1.0);
    veil += i == 0 ? vec3 (1.0, 0.45, 0.4) : i == 1 ? vec3 (0.4, 0.86, 0.55) : vec3 (0.45, 0.7, 1.0);
    if (grey > 0.1 && depth < sight.depth)
      sight = Sight (vec4 (vec3 (grey), 1.0), depth);
  }
  if (sight.depth == NOWHERE)
    sight.colour.rgb = 0.05 * veil;
  return sight;
}

Sight look_along (Ray ray) {
  if (!shows_planes)
    return march (ray);
  Sight plane = meet_planes (ray);
  ray.far = min (ray.far, plane.depth);
  Sight sight = march (ray);
  return Sight (sight.colour + (1.0 - sight.colour.a) * plane.colour, min (sight.depth, plane.depth));
}

vec3 backdrop (vec2 pixel, float jitter) {
  float outward = length ((pixel - cell_centre) / cell_size - vec2 (0.0, 0.08));
  vec3 colour = mix (vec3 (0.135, 0.150, 0.180), vec3 (0.040, 0.043, 0.052), smoothstep (0.0, 0.75, outward));
  return colour + (jitter - 0.5) / 255.0;
}

vec3 picture (vec2 pixel) {
  const vec3 OUTLINE = vec3 (0.8, 0.85, 0.95), REGION = vec3 (0.96, 0.76, 0.07);
  Ray ray = make_ray (pixel);
  Sight sight = Sight (vec4 (0.0), NOWHERE);
  if (ray.near < ray.far)
    sight = look_along (ray);

  float outline = line_opacity.x * edges (ray, box[0], box[1], 0.0).y; // never over the sample
  vec2 marked = vec2 (0.0);
  if (line_opacity.y > 0.0)
    marked = line_opacity.y * edges (ray, region[0], region[1], sight.depth);

  vec3 colour = mix (mix (backdrop (pixel, ray.jitter), OUTLINE, outline), REGION, marked.y);
  colour = sight.colour.rgb + (1.0 - sight.colour.a) * colour;
  // The region shows faintly even where it is hidden.
  return mix (colour, REGION, max (marked.x, 0.35 * marked.y));
}
