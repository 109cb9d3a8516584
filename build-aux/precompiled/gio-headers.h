#include <gio/gio.h>
#include <math.h>
