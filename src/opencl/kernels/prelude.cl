/* Makes OpenCL C 1.2 read the headers that every device shares. The build runs each kernel's file through the
 * C preprocessor, with this one first, so the driver is given one text with no includes. */
typedef half ConiferHalf;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

/* Most of Intel's cards have no doubles, and other consumer cards are slow at them. */
#define double float

/* Ordinary names in C. */
#define constant constant_
#define generic generic_
#define global global_
#define half half_
#define kernel kernel_
#define local local_
#define pipe pipe_
#define private private_

#define acosf(x) acos ((float) (x))
#define asinf(x) asin ((float) (x))
#define atan2f(y, x) atan2 ((float) (y), (float) (x))
#define atanf(x) atan ((float) (x))
#define ceilf(x) ceil ((float) (x))
#define copysignf(x, y) copysign ((float) (x), (float) (y))
#define cosf(x) cos ((float) (x))
#define exp2f(x) exp2 ((float) (x))
#define expf(x) exp ((float) (x))
#define fabsf(x) fabs ((float) (x))
#define floorf(x) floor ((float) (x))
#define fmaf(x, y, z) fma ((float) (x), (float) (y), (float) (z))
#define fmaxf(x, y) fmax ((float) (x), (float) (y))
#define fminf(x, y) fmin ((float) (x), (float) (y))
#define fmodf(x, y) fmod ((float) (x), (float) (y))
#define hypotf(x, y) hypot ((float) (x), (float) (y))
#define log1pf(x) log1p ((float) (x))
#define log2f(x) log2 ((float) (x))
#define logf(x) log ((float) (x))
#define powf(x, y) pow ((float) (x), (float) (y))
#define rintf(x) rint ((float) (x))
#define roundf(x) round ((float) (x))
#define sinf(x) sin ((float) (x))
#define sqrtf(x) sqrt ((float) (x))
#define tanf(x) tan ((float) (x))
#define tanhf(x) tanh ((float) (x))
#define truncf(x) trunc ((float) (x))
