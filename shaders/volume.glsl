// The volume and the camera, in the stage's space (src/view/camera.h).
uniform sampler3D volume;
uniform vec3 placement[2]; // scale and offset, to texture coordinates
uniform vec3 box[2];       // lower and upper corner
uniform vec3 kept[2];      // the same of the clipping box
uniform vec2 contrast;     // gain and offset, to a level
uniform float voxel;
uniform float stride;
uniform float clear_below; // the level at which the transfer function's opacity begins
uniform sampler2D palette;

uniform vec3 eye, forward, right, up;
uniform vec3 clip_normal;
uniform float clip_offset;

struct Ray {
  vec3 direction;
  float near, far;  // the distances between which it is in the volume
  vec3 face_normal; // of the cut or the box's face at `near`
  float jitter;     // 0 to 1, to break up the rings that even steps leave
};

struct Sight {
  vec4 colour; // premultiplied
  float depth; // where the ray was mostly stopped
};

const float NOWHERE = 1e6;

vec3 point_on (Ray ray, float depth) {
  return eye + depth * ray.direction;
}

// 0 at the low level and 1 at the high one.
float level_at (vec3 point) {
  return textureLod (volume, point * placement[0] + placement[1], 0.0).r * contrast.x + contrast.y;
}

vec4 palette_at (float level) {
  return textureLod (palette, vec2 ((level * 255.0 + 0.5) / 256.0, 0.5), 0.0);
}

bool is_shown (vec3 point) {
  return all (greaterThan (point, kept[0])) && all (lessThan (point, kept[1])) && dot (point, clip_normal) < clip_offset;
}
