/* Statuses, errors and callbacks, shared by every part of the API. */
#ifndef GEMBED_CORE_H
#define GEMBED_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GEMBED_API extern "C" __attribute__((visibility("default")))
#else
#define GEMBED_API extern __attribute__((visibility("default")))
#endif

typedef enum {
    GEMBED_OK = 0,
    GEMBED_ERROR_ARGUMENT = 1, /* an option is out of range, or two contradict each other */
    GEMBED_ERROR_INPUT = 2,    /* a file's content is wrong or past a limit */
    GEMBED_ERROR_IO = 3,
    GEMBED_ERROR_MEMORY = 4,
    GEMBED_ERROR_DEVICE = 5,
    GEMBED_ERROR_DIVERGED = 6, /* training left the finite numbers */
    GEMBED_CANCELLED = 7       /* the progress callback returned false */
} gembed_status;

enum { GEMBED_COLUMNS_BYTES = 256 };

/* One line of UTF-8. Every function accepts NULL in its place. */
typedef struct {
    char message[1024];
} gembed_error;

typedef struct {
    const char *stage; /* "reading", "training", "ranking", ... */
    const char *unit;  /* what `done` and `total` count */
    uint64_t done;
    uint64_t total; /* 0 when unknown */
    double seconds; /* since the stage began */
    double loss;    /* NaN where there is none */
} gembed_progress;

/* How a long call talks to its caller, always on the calling thread. The monitor and each callback may be
 * NULL. */
typedef struct {
    size_t struct_size;
    void *user;
    void (*note)(void *user, const char *line);                    /* a decision taken, or a warning */
    bool (*progress)(void *user, const gembed_progress *progress); /* return false to cancel */
} gembed_monitor;

/* The release, as "major.minor.patch". */
GEMBED_API const char *gembed_version(void);

/* Tells whether `path` could be written, without touching a file that is already there. */
GEMBED_API gembed_status gembed_check_output(const char *path, gembed_error *err);

typedef gembed_status (*gembed_file_visitor)(void *user, const char *path, gembed_error *err);

/* Visits every file that reading `path` would open: itself, a folder's parts, or an array and its names. */
GEMBED_API gembed_status gembed_visit_input_files(const char *path, gembed_file_visitor visit, void *user,
                                                  gembed_error *err);

#endif
