/* The options of training, listed for a front end or a binding. The command line, the model file and the
 * checks are all made from this list. */
#ifndef GEMBED_OPTIONS_H
#define GEMBED_OPTIONS_H

#include "gembed/encoder.h"

typedef enum {
    GEMBED_OPTIONS_TRAIN = 0,  /* the members of gembed_train_options */
    GEMBED_OPTIONS_ENCODER = 1 /* and of gembed_encoder_options */
} gembed_option_set;

/* By the member's type. */
typedef enum {
    GEMBED_OPTION_BOOL = 0,
    GEMBED_OPTION_CHOICE = 1, /* an enum, whose values `choice_name` gives */
    GEMBED_OPTION_INT32 = 2,
    GEMBED_OPTION_UINT64 = 3,
    GEMBED_OPTION_BYTES = 4, /* uint64_t */
    GEMBED_OPTION_REAL = 5,  /* double */
    GEMBED_OPTION_TEXT = 6,  /* const char * */
    GEMBED_OPTION_MODEL = 7  /* const gembed_model * */
} gembed_option_type;

/* What a model keeps of an option. A run is resumed only if all but the last kind are unchanged. */
typedef enum {
    GEMBED_RECORDED_IF_UNUSUAL = 0, /* a key, left out at the `usual` value, which older files thus have */
    GEMBED_RECORDED_ALWAYS = 1,
    GEMBED_RECORDED_AS_TENSOR = 2,
    GEMBED_RECORDED_IN_CHECKPOINTS = 3,
    GEMBED_RECORDED_NEVER = 4 /* it says how the work is run */
} gembed_recording;

/* What the bounds and the certificate make of an option. */
typedef enum {
    GEMBED_THEORY_LACKS = 0, /* they hold only at its `usual` value */
    GEMBED_THEORY_COVERS = 1,
    GEMBED_THEORY_IGNORES = 2 /* it steers the descent, and is no part of a risk */
} gembed_theory_scope;

/* Bits. A run that starts from a model takes an inherited option from it, unless one of these has changed. */
enum {
    GEMBED_INHERITED = 1,
    GEMBED_DEPENDS_ON_LOSS = 2,
    GEMBED_DEPENDS_ON_SAMPLER = 4,
    GEMBED_DEPENDS_ON_NEGATIVES = 8,
    GEMBED_DEPENDS_ON_POSITIVES = 16, /* the window, and whether edges are directed */
    GEMBED_DEPENDS_ON_RADIUS = 32
};

/* It belongs to the library. A later release may add members at its end. */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order that a row gives them */
    const char *name; /* of the member, and of its key in a model file */
    size_t offset;
    gembed_option_type type;
    const char *flag;     /* as messages spell it, after "--" */
    double default_value; /* NaN where it is chosen to suit the job; an integer then holds GEMBED_DEFAULT */
    double min, max;      /* a `max` of 0 means none but the type's; the default is always allowed */
    bool allow_infinity;
    const char *(*choice_name)(int32_t value);
    const char *section;    /* options that belong together have the same one */
    const char *value_name; /* stands for the value in `help`; NULL for a bool */
    const char *help;
    const char *automatic; /* NULL, or the default in words */
    uint32_t methods;      /* bit m is set if the gembed_method m takes it; the others refuse it */
    gembed_recording recording;
    double usual;
    gembed_theory_scope theory;
    uint32_t inheritance;
    /* NULL, or whether it plays a part among these resolved options. */
    bool (*has_effect)(const gembed_train_options *options);
} gembed_option;

/* NULL past the last. */
GEMBED_API const gembed_option *gembed_option_at(gembed_option_set set, size_t index);

/* By its name; NULL if there is none. */
GEMBED_API const gembed_option *gembed_option_find(gembed_option_set set, const char *name);

/* Copies one member between two structs of its set, which must be large enough to have it. */
GEMBED_API void gembed_option_copy(const gembed_option *option, void *to, const void *from);

#endif
