#include "base/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/error.h"

/* The length of the folder part, with its slash. */
static inline int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The path of `name` as seen from the folder of `neighbour`. Sets errno on failure. */
static inline bool path_beside(char path[PATH_MAX], const char *neighbour, const char *name) {
    int folder = name[0] == '/' ? 0 : folder_length(neighbour);
    if (snprintf(path, PATH_MAX, "%.*s%s", folder, neighbour, name) < PATH_MAX) return true;
    path[0] = '\0';
    errno = ENAMETOOLONG;
    return false;
}

/* The temporary files beside an output. A name holds a hash of the target's name, so that leftovers can be
 * found, and a random part, so that no two writers ever share one. A writer holds a lock for as long as it
 * lives, which is how a leftover is told from work in progress. */

#define NAME_START ".gembed-%08" PRIx32 "-"

enum { NAME_BYTES = 48, ATTEMPTS = 16 };

static uint32_t name_hash(const char *target) {
    const char *name = target + folder_length(target);
    return checksum_add(0, name, strlen(name));
}

/* A sweep may come upon a new file before it is locked. A file system without locks is no reason to fail. */
static bool claim(int descriptor, const char *path) {
    return (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && access(path, F_OK) == 0;
}

/* Returns the descriptor that holds the lock, or -1 with errno set. mkstemp would make the file private, and
 * the umask cannot be read without changing it. */
static int temporary_create(char path[PATH_MAX], const char *target, mode_t mode) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t tag = 0;
        if (getentropy(&tag, sizeof tag) != 0) return -1;
        char name[NAME_BYTES];
        snprintf(name, sizeof name, NAME_START "%016" PRIx64 ".tmp", name_hash(target), tag);
        if (!path_beside(path, target, name)) return -1;
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0 || claim(descriptor, path)) return descriptor;
        unlink(path);
        close(descriptor);
    }
    errno = EBUSY;
    return -1;
}

/* NFS gives a reader only a shared lock, which a writer's excludes just as well. */
static void remove_unless_held(int folder, const char *name) {
    const int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) return;
    if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) unlinkat(folder, name, 0);
    close(descriptor);
}

/* Removes the temporary files of `target` that nobody holds. Where there are no locks it removes none. */
static void temporaries_sweep(const char *target) {
    char path[PATH_MAX], pattern[NAME_BYTES];
    DIR *folder = path_beside(path, target, ".") ? opendir(path) : NULL;
    if (!folder) return;
    snprintf(pattern, sizeof pattern, NAME_START "*.tmp", name_hash(target));
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (fnmatch(pattern, entry->d_name, 0) == 0) remove_unless_held(dirfd(folder), entry->d_name);
    closedir(folder);
}

enum { MAX_LINKS = 40, WRITEBACK_BYTES = 8 << 20 };

typedef struct {
    enum { TO_NEW_FILE, TO_EXISTING_FILE, TO_DESCRIPTOR, TO_DEVICE } kind;
    int descriptor;
    struct stat existing;
} destination;

static gembed_status write_failure(const output_file *file, int cause, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_IO, "cannot write %s: %s", file->label, strerror(cause));
}

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. Reopening it would lose its position. */
static int named_descriptor(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0) continue;
        char *end = NULL;
        long number = strtol(path + length, &end, 10);
        if (end != path + length && !*end && number >= 0 && number <= INT_MAX) return (int)number;
    }
    return -1;
}

/* Follows links one by one, since the last may dangle. Like those below, sets errno on failure. */
static bool follow_links(char path[PATH_MAX]) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX];
        char next[PATH_MAX];
        ssize_t length = named_descriptor(path) < 0 ? readlink(path, link, sizeof link - 1) : -1;
        if (length < 0) return true;
        link[length] = '\0';
        if (!path_beside(next, path, link)) return false;
        memcpy(path, next, strlen(next) + 1);
    }
    errno = ELOOP;
    return false;
}

static bool use_descriptor(destination *to, int descriptor) {
    *to = (destination){.kind = TO_DESCRIPTOR, .descriptor = descriptor};
    int flags = fcntl(descriptor, F_GETFL);
    errno = EBADF;
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

static bool find_destination(output_file *file, const char *path, destination *to) {
    if (strcmp(path, "-") == 0) return use_descriptor(to, STDOUT_FILENO);
    if (!path_beside(file->target, "", path) || !follow_links(file->target)) return false;
    int descriptor = named_descriptor(file->target);
    if (descriptor >= 0) return use_descriptor(to, descriptor);
    to->kind = TO_NEW_FILE;
    if (stat(path, &to->existing) != 0) return errno == ENOENT;
    to->kind = S_ISREG(to->existing.st_mode) ? TO_EXISTING_FILE : TO_DEVICE;
    errno = EISDIR;
    return !S_ISDIR(to->existing.st_mode) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

static gembed_status locate(output_file *file, const char *path, destination *to, gembed_error *err) {
    file->stream = NULL;
    file->temporary[0] = '\0';
    file->placed = NOT_PLACED;
    file->unsent = 0;
    if (!path || !*path) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the name of the output file is empty");
    file->label = strcmp(path, "-") == 0 ? "standard output" : path;
    return find_destination(file, path, to) ? GEMBED_OK : write_failure(file, errno, err);
}

/* A file that does not exist yet is known by its folder, and by its own name, which is left in `*name`. */
static bool identify(output_file *file, const char *path, struct stat *found, const char **name) {
    destination to = {0};
    if (locate(file, path, &to, NULL) != GEMBED_OK) return false;
    *found = to.existing;
    *name = to.kind == TO_NEW_FILE ? file->target + folder_length(file->target) : "";
    if (to.kind == TO_DESCRIPTOR) return fstat(to.descriptor, found) == 0;
    char folder[PATH_MAX];
    return to.kind != TO_NEW_FILE || (path_beside(folder, file->target, ".") && stat(folder, found) == 0);
}

bool outputs_coincide(const char *first, const char *second) {
    output_file files[2];
    struct stat found[2];
    const char *names[2];
    return identify(&files[0], first, &found[0], &names[0]) &&
           identify(&files[1], second, &found[1], &names[1]) && found[0].st_dev == found[1].st_dev &&
           found[0].st_ino == found[1].st_ino && strcmp(names[0], names[1]) == 0;
}

void output_file_sweep(const char *path) {
    char target[PATH_MAX];
    if (path_beside(target, "", path) && follow_links(target)) temporaries_sweep(target);
}

/* Returns a descriptor to write to. The file keeps another, since the lock must outlast the stream. */
static int create_temporary(output_file *file, const destination *to) {
    temporaries_sweep(file->target);
    mode_t mode = to->kind == TO_EXISTING_FILE ? to->existing.st_mode & 0777 : 0666;
    file->lock = temporary_create(file->temporary, file->target, mode);
    if (file->lock < 0) {
        file->temporary[0] = '\0';
        return -1;
    }
    if (to->kind == TO_EXISTING_FILE) {
        /* Only root may keep another's ownership, and some file systems have no modes: neither is a fault. */
        (void)!fchown(file->lock, geteuid() == 0 ? to->existing.st_uid : (uid_t)-1, to->existing.st_gid);
        fchmod(file->lock, mode);
    }
    return fcntl(file->lock, F_DUPFD_CLOEXEC, 0);
}

static gembed_status open_stream(output_file *file, const destination *to, gembed_error *err) {
    if (to->kind == TO_DESCRIPTOR && to->descriptor == STDOUT_FILENO) fflush(stdout);
    int descriptor = to->kind == TO_DESCRIPTOR ? fcntl(to->descriptor, F_DUPFD_CLOEXEC, 0)
                     : to->kind == TO_DEVICE   ? open(file->label, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                                               : create_temporary(file, to);
    if (descriptor < 0 && errno == ENOENT && to->kind == TO_NEW_FILE)
        return FAILURE(err, GEMBED_ERROR_IO, "cannot write %s: its folder does not exist", file->label);
    if (descriptor < 0 && to->kind == TO_EXISTING_FILE)
        return FAILURE(err, GEMBED_ERROR_IO, "cannot write %s: no new file can be made in its folder: %s",
                       file->label, strerror(errno));
    if (descriptor < 0) return write_failure(file, errno, err);
    file->stream = fdopen(descriptor, "w");
    if (file->stream) return GEMBED_OK;
    close(descriptor);
    return OUT_OF_MEMORY(err, "an output file");
}

gembed_status output_file_open(output_file *file, const char *path, gembed_error *err) {
    destination to = {0};
    gembed_status status = locate(file, path, &to, err);
    return status == GEMBED_OK ? open_stream(file, &to, err) : status;
}

gembed_status output_file_write(output_file *file, const void *bytes, size_t size, gembed_error *err) {
    if (size > 0 && fwrite_unlocked(bytes, 1, size, file->stream) != size)
        return write_failure(file, errno, err);
    file->unsent += size;
    if (file->temporary[0] && file->unsent >= WRITEBACK_BYTES) {
        /* The disk works while the rest is written. This does not wait, and fsync() reports any failure. */
        sync_file_range(file->lock, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unsent = 0;
    }
    return GEMBED_OK;
}

gembed_status output_file_rewind(output_file *file, gembed_error *err) {
    return fseeko(file->stream, 0, SEEK_SET) == 0 ? GEMBED_OK : write_failure(file, errno, err);
}

/* Makes the rename survive a power cut. The file is already in place, so a refusal is no failure. */
static void sync_folder(const char *path) {
    char folder[PATH_MAX];
    int descriptor = path_beside(folder, path, ".") ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

static gembed_status finish_writing(output_file *file, gembed_error *err) {
    if (fflush(file->stream) != 0 || (file->temporary[0] && fsync(fileno(file->stream)) != 0))
        return write_failure(file, errno, err);
    int closed = fclose(file->stream);
    file->stream = NULL;
    return closed == 0 ? GEMBED_OK : write_failure(file, errno, err);
}

/* With `undoable`, the earlier file is kept under the temporary name, where the file system can do that. */
static gembed_status take_real_name(output_file *file, bool undoable, gembed_error *err) {
    if (!file->temporary[0]) return GEMBED_OK;
    if (undoable && renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->target, RENAME_EXCHANGE) == 0) {
        file->placed = PLACED_BY_EXCHANGE;
    } else {
        const bool is_new = access(file->target, F_OK) != 0;
        if (rename(file->temporary, file->target) != 0) return write_failure(file, errno, err);
        file->placed = is_new ? PLACED_AS_NEW : PLACED_FOR_GOOD;
    }
    sync_folder(file->target);
    return GEMBED_OK;
}

static void give_name_back(const output_file *file) {
    if (file->placed == PLACED_BY_EXCHANGE) rename(file->temporary, file->target);
    if (file->placed == PLACED_AS_NEW) unlink(file->target);
}

gembed_status output_files_commit(output_file *files, size_t count, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < count; i++) status = finish_writing(&files[i], err);
    for (size_t i = 0; status == GEMBED_OK && i < count; i++)
        status = take_real_name(&files[i], i + 1 < count, err);
    for (size_t i = 0; status != GEMBED_OK && i < count; i++) give_name_back(&files[i]);
    return status;
}

gembed_status output_file_commit(output_file *file, gembed_error *err) {
    return output_files_commit(file, 1, err);
}

void output_file_close(output_file *file) {
    if (file->stream) fclose(file->stream);
    if (file->temporary[0]) {
        unlink(file->temporary);
        close(file->lock);
    }
    file->stream = NULL;
    file->temporary[0] = '\0';
}

gembed_status gembed_check_output(const char *path, gembed_error *err) {
    output_file file;
    destination to = {0};
    gembed_status status = locate(&file, path, &to, err);
    /* Only making a file shows that one can be made. A pipe stays unopened, or its reader would see an
     * end. */
    if (status == GEMBED_OK && (to.kind == TO_NEW_FILE || to.kind == TO_EXISTING_FILE))
        status = open_stream(&file, &to, err);
    output_file_close(&file);
    return status;
}

bool output_is_in_place(const char *path) {
    output_file file;
    destination to = {0};
    return locate(&file, path, &to, NULL) == GEMBED_OK && (to.kind == TO_DESCRIPTOR || to.kind == TO_DEVICE);
}
