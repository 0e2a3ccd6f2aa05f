/* The bays, and the moves of rows between them and their homes. Every rank makes each of these calls. */
#ifndef GEMBED_PARTS_DOCK_H
#define GEMBED_PARTS_DOCK_H

#include "parts/guests.h"
#include "parts/visits.h"

/* A visit in its bay. */
typedef struct {
    visit at;
    uint32_t bay;
} berth;

/* A zeroed one is safe to close. */
typedef struct {
    train_course *course;
    const part_layout *layout;
    const backend *calls;
    node_tables homes;
    void *bays[2];
    resident residents[2];
    guest_list guests;
    void *buffer; /* the rows of a part, or of the guests, next to the device */
} dock;

/* When a part's rows move, as one visit gives way to the next. */
typedef enum {
    MOVE_NEVER = 1,      /* it stays on the device */
    MOVE_BETWEEN = 2,    /* while nothing trains: both visits need it, or there is one bay */
    MOVE_OVERLAPPED = 4, /* while the other visit trains */
    MOVE_ALL = MOVE_NEVER | MOVE_BETWEEN | MOVE_OVERLAPPED
} move_time;

gembed_status dock_open(dock *self, train_course *course, const part_home *home, const part_layout *layout);

gembed_status dock_load_edges(dock *self, const buckets *grid, const berth *to);

/* Each moves those parts of one visit whose time is among `times`. The other visit may have no pairs. */
gembed_status dock_fetch(dock *self, const berth *from, const berth *to, move_time times);
gembed_status dock_put_back(dock *self, const berth *from, const berth *to, move_time times);

/* Carries the part that stays over to the next visit. */
gembed_status dock_keep(dock *self, const berth *from, const berth *to);

gembed_status dock_invite_guests(dock *self, const berth *at);
gembed_status dock_send_guests_home(dock *self, const berth *at);

void dock_close(dock *self);

#endif
