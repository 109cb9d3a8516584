#include <adwaita.h>
#include <math.h>
