#include "read/input_files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"
#include "base/strings.h"

/* A folder's other files may be anything. A folder within it holds one value's rows, named as in
 * "year=2020". */
static int is_part(const struct dirent *entry) {
    const char *name = entry->d_name;
    return (strncmp(name, "part", 4) == 0 && strchr("-_.0123456789", name[4])) ||
           (name[0] != '.' && name[0] != '_' && strchr(name, '='));
}

gembed_status visit_parts(const char *path, gembed_file_visitor visit, void *user, gembed_error *err) {
    struct stat facts;
    if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return visit(user, path, err);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_part, versionsort);
    if (count < 0) return FAILURE(err, GEMBED_ERROR_IO, "%s: cannot read: %s", path, strerror(errno));
    gembed_status status = GEMBED_OK;
    if (count == 0)
        status = FAILURE(err, GEMBED_ERROR_IO,
                         "%s: cannot read: it is a folder with no file named like part-00000; name the files",
                         path);
    for (int i = 0; i < count; i++) {
        char part[PATH_MAX];
        const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
        if (status == GEMBED_OK &&
            snprintf(part, sizeof part, "%s%s%s", path, slash, entries[i]->d_name) >= PATH_MAX)
            status = FAILURE(err, GEMBED_ERROR_IO, "%s: cannot read: %s", path, strerror(ENAMETOOLONG));
        if (status == GEMBED_OK) status = visit_parts(part, visit, user, err);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

bool array_names_path(const char *path, char names[PATH_MAX]) {
    char unpacked[PATH_MAX];
    const char *extension = strrchr(path, '.');
    const size_t length =
        extension && strcmp(extension, ".gz") == 0 ? (size_t)(extension - path) : strlen(path);
    snprintf(unpacked, sizeof unpacked, "%.*s", (int)length, path);
    return replace_extension(unpacked, ".npy", ".names.txt", names, PATH_MAX);
}

/* An array is told by its first bytes, whatever its name. Only a regular file can be looked into. */
static bool is_array(const char *path) {
    static const char magic[] = "\x93NUMPY";
    char start[sizeof magic - 1];
    struct stat facts;
    gzFile file = strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode)
                      ? gzopen(path, "rbe")
                      : NULL;
    const bool found =
        file && gzread(file, start, sizeof start) == sizeof start && memcmp(start, magic, sizeof start) == 0;
    if (file) gzclose(file);
    return found;
}

gembed_status gembed_visit_input_files(const char *path, gembed_file_visitor visit, void *user,
                                       gembed_error *err) {
    char names[PATH_MAX];
    const gembed_status status = visit_parts(path, visit, user, err);
    return status == GEMBED_OK && is_array(path) && array_names_path(path, names) ? visit(user, names, err)
                                                                                  : status;
}
