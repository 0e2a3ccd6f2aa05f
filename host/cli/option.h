/* An option is one row of a table, which gives its parsing, its range check and its help. */
#ifndef GEMBED_CLI_OPTION_H
#define GEMBED_CLI_OPTION_H

#include "cli/settings.h"

/* By the type of the member that the option sets. */
typedef enum {
    OPTION_FLAG,     /* bool */
    OPTION_CONSTANT, /* int32_t or an enum, set to `constant` */
    OPTION_CHOICE,   /* int32_t or an enum, named by `choice_name` */
    OPTION_INT32,
    OPTION_UINT64,
    OPTION_SIZE,      /* uint64_t bytes, with a unit */
    OPTION_REAL,      /* double */
    OPTION_TEXT,      /* const char * */
    OPTION_TEXT_LIST, /* text_list */
    /* group_options() replaces these two by what the library's schema says. */
    OPTION_SECTION,
    OPTION_OF_SCHEMA
} option_kind;

/* A text option's file. An input is guarded from the outputs, and only a list may name a second file. */
typedef enum { NO_FILE, FILE_READ, FILE_WRITTEN } file_use;

typedef struct {
    const char *name; /* NULL ends a table */
    option_kind kind;
    int32_t constant;
    size_t offset;          /* in cli_settings */
    const char *value_name; /* NULL when it takes no value */
    const char *(*choice_name)(int32_t);
    double min, max; /* a `max` of 0 means none but the type's */
    const char *help;
    const char *automatic;   /* the default in words, where that is not the value in the settings */
    const char *suggestions; /* words that the shell offers for a text value, with spaces between */
    file_use file;
    char letter;
    bool above_min;      /* `min` itself is refused */
    bool allow_infinity; /* "inf" is accepted */
} cli_option;

#define SETS(option_kind, member) .kind = (option_kind), .offset = offsetof(cli_settings, member)

/* Stands for all the options of a section of the schema. */
#define SECTION(set, section)                                                                                \
    { (section), OPTION_SECTION, .constant = GEMBED_OPTIONS_##set }

/* Stands for one training option. Its own help, default in words, suggestions or maximum may follow. */
#define TRAIN_OPTION(member) #member, OPTION_OF_SCHEMA

/* The rows for a table that is read as an edge list is. `first_row` describes one that has no header. */
/* clang-format off */
#define TABLE_TEXT_OPTIONS(first_row) \
    {"encoding", SETS(OPTION_TEXT, read.encoding), .value_name = "NAME", .help = "as for an edge list"}, \
    {"separator", SETS(OPTION_TEXT, read.separator), .value_name = "CHAR", .help = "as for an edge list"}, \
    {"comment", SETS(OPTION_TEXT, read.comment), .value_name = "CHARS", .help = "as for an edge list"}, \
    {"header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_PRESENT, \
     .help = "the first row names the columns"}, \
    {"no-header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_ABSENT, .help = (first_row)}
/* clang-format on */

typedef struct {
    const char *title; /* neighbouring groups with the same one are listed together */
    const cli_option *options;
} option_group;

/* Its rows, with those of the schema filled in. */
const cli_option *group_options(const option_group *group);

/* Copies the training options that the command line gave. */
void copy_given_options(const cli_settings *settings, gembed_train_options *options);

extern const option_group direction_options; /* for a graph on its own */
extern const option_group overrule_options;  /* for a graph that goes with a model */
extern const option_group reading_options;
extern const option_group naming_options;
extern const option_group feature_options; /* the views to learn from */
extern const option_group encoder_options;
extern const option_group new_node_options;      /* one file, for a model's encoder */
extern const option_group new_node_view_options; /* where --view can mean nothing else */
extern const option_group embedding_options;
extern const option_group loss_options;
extern const option_group sampling_options;
extern const option_group schedule_options;
extern const option_group device_options;
extern const option_group thread_options;
extern const option_group seed_options;
extern const option_group task_options;
extern const option_group deterministic_options;
extern const option_group checkpoint_options;
extern const option_group common_options;

enum { OPTION_TEXT_BYTES = 256 };

/* `text` is NULL for an option that takes no value. */
gembed_status option_apply(const cli_option *option, const char *text, cli_settings *settings,
                           gembed_error *err);

/* The first option of these groups, up to a NULL, that the command line gave; or NULL. */
const cli_option *first_given(const cli_settings *settings, const option_group *const *groups);

/* What values it takes, such as "an integer from 1 to 1024". */
const char *option_expects(const cli_option *option, char text[OPTION_TEXT_BYTES]);

/* Its default as help shows it, or NULL where there is none. */
const char *option_default(const cli_option *option, char text[OPTION_TEXT_BYTES]);

#endif
