#include "settings/settings.h"

#include "io/input-limits.h"
#include "solvers/options.h"

#include <glib/gi18n-lib.h>

#define WORDS(...) .words = ((const char *const[]){ __VA_ARGS__, NULL })
#define CHOICE(list) .type = CONIFER_SETTING_CHOICE, list
#define COUNTED(kind, fewest, most, low, high)                                                               \
  .type = (kind), .min_count = (fewest), .max_count = (most), .minimum = (low), .maximum = (high)
#define INTEGERS(count, low, high) COUNTED (CONIFER_SETTING_INTEGER, count, count, low, high)
#define NUMBERS(count, low, high) COUNTED (CONIFER_SETTING_NUMBER, count, count, low, high)
#define LENGTH NUMBERS (1, 1e-9, 1e9), .unit = N_ ("mm"), .placeholder = "MM"
#define ANGLE(limit) NUMBERS (1, -(limit), limit), .unit = N_ ("degrees"), .placeholder = "DEG"
#define BYTES COUNTED (CONIFER_SETTING_BYTES, 1, 1, 1, 0x1p60), .placeholder = "SIZE"
#define PATHS(most) .type = CONIFER_SETTING_PATH, .min_count = 1, .max_count = (most), .placeholder = "PATH"
#define REGION                                                                                               \
  INTEGERS (4, 0, CONIFER_MAX_IMAGE_SIDE), .unit = N_ ("pixels"), .placeholder = "COLUMN,ROW,COLUMNS,ROWS"
#define IN(group_name, stale_name) .group = CONIFER_GROUP_##group_name, .stale = CONIFER_STALE_##stale_name
#define ADVANCED .advanced = TRUE
#define LIST .type = CONIFER_SETTING_TEXT, .placeholder = "LIST"
#define NEEDED .default_hint = N_ ("on where the scan needs it")
#define FOUND .default_hint = N_ ("found in the scan")

/* Where a list of words stands for an enumeration, it is in that enumeration's order. */
/* clang-format off */
static const ConiferSettingInfo TABLE[CONIFER_N_KEYS] = {
  [CONIFER_KEY_SELF_CHECK] = { "self-check", IN (SCAN, PROJECTIONS), .label = N_ ("Self-check"),
    CHOICE (WORDS ("off", "on")), .default_text = "on",
    .tooltip = N_ ("Find in the scan whatever was neither given nor recorded, correct the faults that it has, "
                   "and refuse it if nothing explains it") },
  [CONIFER_KEY_LAYOUT] = { "layout", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Layout"),
    CHOICE (WORDS ("projections", "sinograms")), .default_text = "projections", FOUND,
    .tooltip = N_ ("With sinograms, each image is one detector row and its rows are the views") },
  [CONIFER_KEY_VALUES] = { "values", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Values"),
    CHOICE (WORDS ("auto", "counts", "attenuation", "inverted")), .default_text = "auto",
    .tooltip = N_ ("Whether the images hold counts, line integrals that are already logarithmic, or counts "
                   "with black and white exchanged") },
  [CONIFER_KEY_FLAT] = { "flat", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Flats"),
    PATHS (G_MAXINT), WORDS ("none"), .default_hint = N_ ("found by name"),
    .tooltip = N_ ("Images of the open beam: files, folders or patterns") },
  [CONIFER_KEY_DARK] = { "dark", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Darks"),
    PATHS (G_MAXINT), WORDS ("none"), .default_hint = N_ ("found by name"),
    .tooltip = N_ ("Images with the beam off: files, folders or patterns") },
  [CONIFER_KEY_REFERENCES] = { "references", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Flats and darks"),
    CHOICE (WORDS ("named", "swapped", "none")), .default_text = "named", FOUND,
    .tooltip = N_ ("Whether the flats and darks are what they are called, are each other, or do not belong") },
  [CONIFER_KEY_SKIP_FLATS] = { "skip-flats", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Skipped flats"),
    LIST, FOUND,
    .tooltip = N_ ("Flats to leave out, counted from 0, such as 3,10-12; or none") },
  [CONIFER_KEY_FLAT_EXPOSURE] = { "flat-exposure", IN (SCAN, PROJECTIONS), ADVANCED,
    .label = N_ ("Flats’ exposure"), NUMBERS (1, 1e-30, 1e30), .default_text = "1", FOUND, .placeholder = "RATIO",
    .tooltip = N_ ("How many times as bright the flats are as the open beam in the views") },
  [CONIFER_KEY_WHITE_LEVEL] = { "white-level", IN (SCAN, PROJECTIONS), .label = N_ ("White level"),
    NUMBERS (1, 1e-30, 1e30), WORDS ("auto"), .default_text = "auto", .unit = N_ ("counts"),
    .tooltip = N_ ("The count of the unattenuated beam, for scans without flats") },
  [CONIFER_KEY_BIN] = { "bin", IN (SCAN, PROJECTIONS), .label = N_ ("Binning"),
    INTEGERS (1, 1, 1024), .default_text = "1",
    .tooltip = N_ ("Average N × N pixels") },
  [CONIFER_KEY_CROP] = { "crop", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Crop"),
    REGION, .default_hint = N_ ("all but blind borders"),
    .tooltip = N_ ("The part of each image to use: its first column and row, its width and its height") },
  [CONIFER_KEY_FLIP] = { "flip", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Flip"),
    CHOICE (WORDS ("none", "horizontal", "vertical", "both")), .default_text = "none",
    .tooltip = N_ ("Mirror images that are not stored as the source sees the sample") },
  [CONIFER_KEY_TURN] = { "turn", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Turn"),
    CHOICE (WORDS ("0", "90", "180", "270")), .default_text = "0", FOUND, .unit = N_ ("degrees"),
    .tooltip = N_ ("Turn the images clockwise, after any flip, so that the axis stands upright") },
  [CONIFER_KEY_VIEW_STRIDE] = { "view-stride", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("View stride"),
    INTEGERS (1, 1, CONIFER_MAX_VIEWS), .default_text = "1",
    .tooltip = N_ ("Use every Nth view") },
  [CONIFER_KEY_SKIP_VIEWS] = { "skip-views", IN (SCAN, PROJECTIONS), ADVANCED, .label = N_ ("Skipped views"),
    LIST, .default_hint = N_ ("those that are blank"),
    .tooltip = N_ ("Views to leave out, counted from 0, such as 3,10-12; or none. The others keep their angles") },
  [CONIFER_KEY_RAW_SIZE] = { "raw-size", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Raw image size"),
    INTEGERS (2, 1, CONIFER_MAX_IMAGE_SIDE), .placeholder = "COLUMNS,ROWS", .unit = N_ ("pixels"),
    .tooltip = N_ ("The size of images in files without a header") },
  [CONIFER_KEY_RAW_TYPE] = { "raw-type", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Raw pixel type"),
    CHOICE (WORDS ("uint8", "uint16", "int16", "uint32", "int32", "float32", "float64", "uint16be", "int16be",
                   "uint32be", "int32be", "float32be", "float64be")), .default_text = "uint16",
    .tooltip = N_ ("The pixels of files without a header; little-endian unless the name ends in “be”") },
  [CONIFER_KEY_RAW_HEADER] = { "raw-header", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Raw header"),
    INTEGERS (1, 0, 1e12), .default_text = "0", .unit = N_ ("bytes"),
    .tooltip = N_ ("How much to skip at the start of each raw file") },
  [CONIFER_KEY_READING] = { "reading", IN (SCAN, SCAN), ADVANCED, .label = N_ ("Reading"),
    CHOICE (WORDS ("current", "0.1.0")), .default_text = "current",
    .tooltip = N_ ("Read the scan as today, or as an earlier release did, so that its projects give their volumes") },

  [CONIFER_KEY_BEAM] = { "beam", IN (GEOMETRY, SOLVER), .label = N_ ("Beam"),
    CHOICE (WORDS ("cone", "parallel")), .default_text = "cone",
    .tooltip = N_ ("A cone from a point source, or parallel rays as at a beamline") },
  [CONIFER_KEY_SOURCE_AXIS] = { "source-axis", IN (GEOMETRY, SOLVER), .label = N_ ("Source to axis"), LENGTH,
    .tooltip = N_ ("The distance from the source to the rotation axis") },
  [CONIFER_KEY_SOURCE_DETECTOR] = { "source-detector", IN (GEOMETRY, SOLVER), LENGTH,
    .label = N_ ("Source to detector"),
    .tooltip = N_ ("The distance from the source to the detector") },
  [CONIFER_KEY_PIXEL] = { "pixel", IN (GEOMETRY, SOLVER), .label = N_ ("Pixel pitch"),
    COUNTED (CONIFER_SETTING_NUMBER, 1, 2, 1e-9, 1e9), .unit = N_ ("mm"), .placeholder = "WIDTH[,HEIGHT]",
    .tooltip = N_ ("The pitch of the stored pixels, on the detector") },
  [CONIFER_KEY_DETECTOR_SHAPE] = { "detector-shape", IN (GEOMETRY, PROJECTIONS), ADVANCED,
    .label = N_ ("Detector shape"), CHOICE (WORDS ("flat", "cylinder")), .default_text = "flat",
    .tooltip = N_ ("A cylinder is curved about the source, and its pixels’ width is measured along the arc") },
  [CONIFER_KEY_ANGLE_START] = { "angle-start", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("First angle"),
    ANGLE (1e9), .default_text = "0",
    .tooltip = N_ ("The angle of the first view") },
  [CONIFER_KEY_ANGLE_STEP] = { "angle-step", IN (GEOMETRY, SOLVER), .label = N_ ("Angle step"),
    ANGLE (360), FOUND,
    .tooltip = N_ ("Positive when the sample turns anticlockwise, seen from above") },
  [CONIFER_KEY_ANGLES] = { "angles", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Angle list"), PATHS (1),
    .tooltip = N_ ("A text file with an angle in degrees for each view") },
  [CONIFER_KEY_ANGLES_COLUMN] = { "angles-column", IN (GEOMETRY, SOLVER), ADVANCED,
    .label = N_ ("Angle column"), .type = CONIFER_SETTING_TEXT, .placeholder = "COLUMN",
    .default_hint = N_ ("from the heading"),
    .tooltip = N_ ("The column of the angle list that holds the angles: its name, or its number from 1") },
  [CONIFER_KEY_HELIX_PITCH] = { "helix-pitch", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Helix pitch"),
    NUMBERS (1, -1e9, 1e9), .unit = N_ ("mm"), .placeholder = "MM", .default_text = "0",
    .tooltip = N_ ("How far the scanner rises for every 360 degrees that the scan goes on; negative if it "
                   "sinks") },
  [CONIFER_KEY_LAMINOGRAPHY] = { "laminography", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Laminography"),
    ANGLE (89), .default_text = "0",
    .tooltip = N_ ("The angle by which the beam points down; 0 is square to the axis") },
  [CONIFER_KEY_CENTRE] = { "centre", IN (GEOMETRY, SOLVER), .label = N_ ("Centre"),
    NUMBERS (1, -1e6, 1e6), WORDS ("auto"), .unit = N_ ("pixels"), .placeholder = "COLUMN", FOUND,
    .tooltip = N_ ("The stored column onto which the axis projects, at the centre row") },
  [CONIFER_KEY_CENTRE_ROW] = { "centre-row", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Centre row"),
    NUMBERS (1, -1e6, 1e6), .unit = N_ ("pixels"), .placeholder = "ROW", .default_hint = N_ ("the middle"),
    .tooltip = N_ ("The stored row that is level with the source") },
  [CONIFER_KEY_TILT] = { "tilt", IN (GEOMETRY, SOLVER), .label = N_ ("Tilt"),
    ANGLE (180), WORDS ("auto"), .default_text = "0", FOUND,
    .tooltip = N_ ("The lean of the axis in the image, positive with its top toward higher columns") },
  [CONIFER_KEY_DIRECTION] = { "direction", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Direction"),
    CHOICE (WORDS ("given", "reversed", "auto")), FOUND,
    .tooltip = N_ ("Whether the sample turned as the angles say, or the other way") },
  [CONIFER_KEY_SHIFTS] = { "shifts", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Shifts"),
    PATHS (1), WORDS ("none", "auto"), .default_hint = N_ ("the scanner’s; for mbir, auto where views moved"),
    .tooltip = N_ ("A text file of how far each view’s picture has moved, in columns and rows. Auto measures "
                   "that from the scan") },
  [CONIFER_KEY_VECTORS] = { "vectors", IN (GEOMETRY, SOLVER), ADVANCED, .label = N_ ("Vectors"),
    PATHS (1), WORDS ("none"), .default_hint = N_ ("the scanner’s"),
    .tooltip = N_ ("A text file with 12 numbers a view: source, detector centre, step to the next column, "
                   "step to the next row. Replaces the distances, angles, centre and tilt") },

  [CONIFER_KEY_RINGS] = { "rings", IN (CORRECTIONS, PROJECTIONS), .label = N_ ("Ring removal"),
    NUMBERS (1, 1, 1000), WORDS ("off", "auto"), .default_text = "off", NEEDED, .unit = N_ ("pixels"),
    .placeholder = "WIDTH",
    .tooltip = N_ ("Remove rings up to this width, counted after binning") },
  [CONIFER_KEY_BEAM_HARDENING] = { "beam-hardening", IN (CORRECTIONS, PROJECTIONS),
    .label = N_ ("Beam hardening"), NUMBERS (1, -1, 10), WORDS ("off", "auto"), .default_text = "off",
    .placeholder = "C",
    .tooltip = N_ ("Flatten cupping: each line integral p becomes p + C p²") },
  [CONIFER_KEY_DRIFT] = { "drift", IN (CORRECTIONS, PROJECTIONS), ADVANCED, .label = N_ ("Source drift"),
    CHOICE (WORDS ("off", "auto")), .default_text = "off", NEEDED,
    .tooltip = N_ ("Scale each view so that its air is equally bright") },
  [CONIFER_KEY_AIR_REGION] = { "air-region", IN (CORRECTIONS, PROJECTIONS), ADVANCED,
    .label = N_ ("Air region"), REGION, .default_hint = N_ ("found in the images"),
    .tooltip = N_ ("A part of the images that the sample never enters, for measuring the drift") },
  [CONIFER_KEY_SHADING] = { "shading", IN (CORRECTIONS, PROJECTIONS), ADVANCED, .label = N_ ("Shading"),
    CHOICE (WORDS ("off", "auto")), .default_text = "off", NEEDED,
    .tooltip = N_ ("Even out a beam that fades across the images, by the air around the sample") },
  [CONIFER_KEY_DEAD_PIXELS] = { "dead-pixels", IN (CORRECTIONS, PROJECTIONS), ADVANCED,
    .label = N_ ("Dead pixels"), CHOICE (WORDS ("off", "auto", "isolated")), .default_text = "off", NEEDED,
    .tooltip = N_ ("Replace pixels that are wrong in every view by their neighbours. Isolated spares thin layers "
                   "and walls, and also fills in whole patches") },
  [CONIFER_KEY_DEAD_COLUMNS] = { "dead-columns", IN (CORRECTIONS, PROJECTIONS), ADVANCED,
    .label = N_ ("Dead columns"), LIST, FOUND,
    .tooltip = N_ ("Stored columns to fill in from those beside them, such as 3,10-12; or none") },
  [CONIFER_KEY_DEAD_ROWS] = { "dead-rows", IN (CORRECTIONS, PROJECTIONS), ADVANCED, .label = N_ ("Dead rows"),
    LIST, FOUND,
    .tooltip = N_ ("Stored rows to fill in from those beside them, such as 3,10-12; or none") },
  [CONIFER_KEY_ZINGERS] = { "zingers", IN (CORRECTIONS, PROJECTIONS), ADVANCED, .label = N_ ("Zingers"),
    NUMBERS (1, 1e-6, 100), WORDS ("off", "auto", "isolated"), .default_text = "off", NEEDED,
    .placeholder = "SHARE",
    .tooltip = N_ ("Replace specks that outshine their neighbours by this share of the open beam. Isolated "
                   "spares those that the views before and after show too") },
  [CONIFER_KEY_DELTA_BETA] = { "delta-beta", IN (CORRECTIONS, PROJECTIONS), ADVANCED,
    .label = N_ ("Phase retrieval δ/β"), NUMBERS (1, 0, 1e6), .default_text = "0",
    .tooltip = N_ ("The material’s δ/β for Paganin’s phase retrieval; 0 turns it off") },
  [CONIFER_KEY_ENERGY] = { "energy", IN (CORRECTIONS, PROJECTIONS), ADVANCED, .label = N_ ("Energy"),
    NUMBERS (1, 1e-3, 1e5), .unit = N_ ("keV"), .placeholder = "KEV",
    .tooltip = N_ ("The beam’s mean energy, for phase retrieval") },
  [CONIFER_KEY_PROPAGATION] = { "propagation", IN (CORRECTIONS, PROJECTIONS), ADVANCED, LENGTH,
    .label = N_ ("Propagation distance"), .default_hint = N_ ("from the cone’s distances"),
    .tooltip = N_ ("The distance from the sample to the detector, for phase retrieval") },

  [CONIFER_KEY_SIZE] = { "size", IN (VOLUME, SOLVER), .label = N_ ("Size"),
    INTEGERS (3, 1, CONIFER_MAX_IMAGE_SIDE), .unit = N_ ("voxels"), .placeholder = "NX,NY,NZ",
    .default_hint = N_ ("the field of view"),
    .tooltip = N_ ("The volume’s columns, rows and slices") },
  [CONIFER_KEY_VOXEL] = { "voxel", IN (VOLUME, SOLVER), .label = N_ ("Voxel"), LENGTH,
    .default_hint = N_ ("a pixel at the axis"),
    .tooltip = N_ ("The length of a voxel’s edge") },
  [CONIFER_KEY_VOLUME_CENTRE] = { "volume-centre", IN (VOLUME, SOLVER), ADVANCED,
    .label = N_ ("Volume centre"), NUMBERS (3, -1e9, 1e9), .unit = N_ ("mm"), .placeholder = "X,Y,Z",
    .default_hint = N_ ("on the axis, in the middle of the field of view"),
    .tooltip = N_ ("The point midway between the volume’s outer voxels") },
  [CONIFER_KEY_OUTSIDE] = { "outside", IN (VOLUME, SOLVER), ADVANCED, .label = N_ ("Outside the volume"),
    CHOICE (.words = conifer_outside_names), .default_text = "auto",
    .tooltip = N_ ("Model the rest of the sample on a coarse grid, so that the volume gets no bright rim") },

  [CONIFER_KEY_METHOD] = { "method", IN (METHOD, STEP), .label = N_ ("Method"),
    CHOICE (.words = conifer_method_names), .default_text = "fdk",
    .tooltip = N_ ("FDK is quickest; MBIR gives the best picture from few or noisy views") },
  [CONIFER_KEY_FILTER] = { "filter", IN (METHOD, STEP), .label = N_ ("Filter"),
    CHOICE (.words = conifer_filter_window_names), .default_text = "ram-lak",
    .tooltip = N_ ("FDK’s window: Ram-Lak is the sharpest, Hann the smoothest") },
  [CONIFER_KEY_PRIOR] = { "prior", IN (METHOD, STEP), .label = N_ ("Prior"),
    CHOICE (.words = conifer_prior_words),
    .default_hint = N_ ("auto for mbir, quadratic for gradient and cg, else none"),
    .tooltip = N_ ("Quadratic smooths everything; Huber and total variation keep edges, and directional thin "
                   "walls too. Auto chooses with the strength, or is Huber if you give that") },
  [CONIFER_KEY_STRENGTH] = { "strength", IN (METHOD, STEP), .label = N_ ("Strength"),
    NUMBERS (1, 0, 1e12), WORDS ("auto"), .default_hint = N_ ("auto for mbir, else 1"),
    .tooltip = N_ ("The prior’s weight, free of scale. Auto picks the weight that best predicts views that "
                   "it holds back") },
  [CONIFER_KEY_LAMBDA] = { "lambda", IN (METHOD, STEP), ADVANCED, .label = N_ ("Lambda"),
    NUMBERS (1, 0, 1e30), .default_hint = N_ ("from the strength"),
    .tooltip = N_ ("The prior’s raw multiplier, in place of the strength") },
  [CONIFER_KEY_HUBER_THRESHOLD] = { "huber-threshold", IN (METHOD, STEP), ADVANCED,
    .label = N_ ("Huber threshold"), NUMBERS (1, 1e-6, 1e6), .default_text = "1",
    .tooltip = N_ ("Where smoothing gives way to keeping edges, in multiples of the value taken from the "
                   "noise") },
  [CONIFER_KEY_NON_NEGATIVE] = { "non-negative", IN (METHOD, STEP), .label = N_ ("Non-negative"),
    CHOICE (WORDS ("off", "on")), .default_hint = N_ ("depends on the method"),
    .tooltip = N_ ("Allow no attenuation below zero") },
  [CONIFER_KEY_SCANNER_MODEL] = { "scanner-model", IN (METHOD, STEP), ADVANCED, .label = N_ ("Scanner model"),
    CHOICE (.words = conifer_scanner_use_names), .default_text = "auto",
    .tooltip = N_ ("Let MBIR allow for pixel gains, flicker, wild rays, movement and metal grains. Auto takes "
                   "only those that the scan shows") },
  [CONIFER_KEY_DETECTOR_BLUR] = { "detector-blur", IN (METHOD, SOLVER), ADVANCED, .label = N_ ("Detector blur"),
    NUMBERS (1, 0, CONIFER_WIDEST_DETECTOR_BLUR), .default_text = "0", .unit = N_ ("pixels"), .placeholder = "SIGMA",
    .tooltip = N_ ("Undo the blur of the focal spot and the scintillator: its standard deviation, in stored "
                   "pixels") },
  [CONIFER_KEY_ITERATIONS] = { "iterations", IN (METHOD, STEP), .label = N_ ("Iterations"),
    INTEGERS (1, 0, 1e7), .default_hint = N_ ("until converged"),
    .tooltip = N_ ("Run exactly this many iterations") },
  [CONIFER_KEY_SUBSETS] = { "subsets", IN (METHOD, STEP), ADVANCED, .label = N_ ("Subsets"),
    INTEGERS (1, 1, CONIFER_MAX_VIEWS), .default_hint = N_ ("from the number of views"),
    .tooltip = N_ ("How many groups of views update the image in turn") },
  [CONIFER_KEY_START] = { "start", IN (METHOD, SOLVER), ADVANCED, .label = N_ ("Start from"),
    CHOICE (.words = conifer_start_names), .default_hint = N_ ("fdk where it applies"),
    .tooltip = N_ ("The first image of an iterative method; for MLEM, zero means a constant") },
  [CONIFER_KEY_SEARCH] = { "search", IN (METHOD, SOLVER), ADVANCED, .label = N_ ("Search"),
    CHOICE (WORDS ("current", "0.1.0")), .default_text = "current",
    .tooltip = N_ ("How an automatic strength is found, and when mbir stops. A project of release 0.1.0 keeps that release’s way") },

  [CONIFER_KEY_PROJECTOR] = { "projector", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Projector"),
    CHOICE (WORDS ("shear", "ray")), .default_text = "shear",
    .tooltip = N_ ("The fast matched shear-warp pair, or the classic ray-driven and voxel-driven pair") },
  [CONIFER_KEY_INTERPOLATION] = { "interpolation", IN (COMPUTING, SOLVER), ADVANCED,
    .label = N_ ("Interpolation"), CHOICE (WORDS ("nearest", "linear", "cubic", "auto")), .default_text = "auto",
    .tooltip = N_ ("Replaces the projector by a slower matched pair that samples each ray in this way. Auto "
                   "keeps the projector") },
  [CONIFER_KEY_PRECISION] = { "precision", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Precision"),
    CHOICE (WORDS ("float", "mixed", "half")), .default_hint = N_ ("mixed on a GPU, or half to fit; else float"),
    .tooltip = N_ ("Mixed uses half floats inside the projector; half also stores them, in half the "
                   "memory") },
  [CONIFER_KEY_DEVICES] = { "devices", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Devices"),
    .type = CONIFER_SETTING_TEXT, WORDS ("auto"), .default_text = "auto", .placeholder = "LIST",
    .tooltip = N_ ("Such as cuda:0,cuda:1 or cpu. A repeated name makes separate logical devices") },
  [CONIFER_KEY_MEMORY] = { "memory", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Device memory"),
    BYTES, .default_hint = N_ ("what is free"),
    .tooltip = N_ ("The most memory to use on each device, such as 512M or 8G") },
  [CONIFER_KEY_HOST_MEMORY] = { "host-memory", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Host memory"),
    BYTES, .default_hint = N_ ("what is free"),
    .tooltip = N_ ("The most memory for the process to use, such as 512M or 8G") },
  [CONIFER_KEY_SCRATCH] = { "scratch", IN (COMPUTING, SOLVER), ADVANCED, .label = N_ ("Scratch folder"),
    PATHS (1), .default_hint = N_ ("the system’s"),
    .tooltip = N_ ("Where arrays go that do not fit in memory") },
  [CONIFER_KEY_CHECKPOINT] = { "checkpoint", IN (COMPUTING, NOTHING), ADVANCED, .label = N_ ("Checkpoint"),
    PATHS (1),
    .tooltip = N_ ("A file to save progress in, and to resume from if it is there") },
  [CONIFER_KEY_CHECKPOINT_SECONDS] = { "checkpoint-seconds", IN (COMPUTING, NOTHING), ADVANCED,
    .label = N_ ("Checkpoint interval"), NUMBERS (1, 0, 1e9), .default_text = "300", .unit = N_ ("seconds"),
    .tooltip = N_ ("How often to save progress; 0 saves after every iteration") },

  [CONIFER_KEY_OUTPUT_TYPE] = { "output-type", IN (OUTPUT, NOTHING), .label = N_ ("Saved as"),
    CHOICE (WORDS ("float32", "uint16", "uint8")), .default_text = "float32",
    .tooltip = N_ ("Floats hold 1/mm directly; integers share one grey scale, recorded in the file") },
  [CONIFER_KEY_GREY_RANGE] = { "grey-range", IN (OUTPUT, NOTHING), ADVANCED, .label = N_ ("Grey range"),
    NUMBERS (2, -1e30, 1e30), WORDS ("auto"), .default_text = "auto", .unit = N_ ("1/mm"),
    .placeholder = "BLACK,WHITE",
    .tooltip = N_ ("The values saved as 0 and as the largest integer. Auto takes the volume’s extremes") },

  [CONIFER_KEY_PHANTOM] = { "phantom", IN (SIMULATION, SCAN), .label = N_ ("Phantom"),
    CHOICE (WORDS ("shepp-logan", "pine-cone")), .default_text = "shepp-logan",
    .tooltip = N_ ("The sample to simulate") },
  [CONIFER_KEY_DETECTOR] = { "detector", IN (SIMULATION, SCAN), .label = N_ ("Detector"),
    INTEGERS (2, 1, CONIFER_MAX_IMAGE_SIDE), .unit = N_ ("pixels"), .placeholder = "COLUMNS,ROWS",
    .default_hint = N_ ("128,128"),
    .tooltip = N_ ("The size of the simulated images") },
  [CONIFER_KEY_VIEWS] = { "views", IN (SIMULATION, SCAN), .label = N_ ("Views"),
    INTEGERS (1, 1, CONIFER_MAX_VIEWS), .default_hint = N_ ("180"),
    .tooltip = N_ ("How many views to simulate") },
  [CONIFER_KEY_PHOTONS] = { "photons", IN (SIMULATION, SCAN), .label = N_ ("Dose"),
    NUMBERS (1, 0, 1e12), .default_text = "0", .unit = N_ ("photons"),
    .tooltip = N_ ("The mean count of a pixel in the open beam; 0 gives no noise") },
  [CONIFER_KEY_SEED] = { "seed", IN (SIMULATION, SCAN), ADVANCED, .label = N_ ("Seed"),
    INTEGERS (1, 0, 4294967295.0), .default_text = "1",
    .tooltip = N_ ("The same seed gives the same noise") },
};
/* clang-format on */

const ConiferSettingInfo *conifer_setting_info (ConiferKey key) {
  return &TABLE[key];
}

gboolean conifer_setting_find (const char *name, ConiferKey *key) {
  for (*key = 0; *key < CONIFER_N_KEYS; (*key)++)
    if (g_str_equal (name, TABLE[*key].name))
      return TRUE;
  return FALSE;
}
