/* libgembed: graph embedding in hyperbolic, Euclidean, spherical and inner-product space.
 *
 * The library never prints, never exits and keeps no global state. A call that can fail returns a status and
 * fills a gembed_error. Handles may be read from several threads at once.
 *
 * Structs that start with `struct_size` can gain members at their end in later releases. Fill an options
 * struct with its _init function, and start any other as `{.struct_size = sizeof x}`. */
#ifndef GEMBED_GEMBED_H
#define GEMBED_GEMBED_H

#include "gembed/arrays.h"
#include "gembed/bench.h"
#include "gembed/bound.h"
#include "gembed/cdmca.h"
#include "gembed/check.h"
#include "gembed/checkpoint.h"
#include "gembed/classify.h"
#include "gembed/cluster.h"
#include "gembed/core.h"
#include "gembed/device.h"
#include "gembed/embed.h"
#include "gembed/encoder.h"
#include "gembed/eval.h"
#include "gembed/export.h"
#include "gembed/features.h"
#include "gembed/generate.h"
#include "gembed/graph.h"
#include "gembed/hierarchy.h"
#include "gembed/labels.h"
#include "gembed/links.h"
#include "gembed/model.h"
#include "gembed/options.h"
#include "gembed/plot.h"
#include "gembed/relations.h"
#include "gembed/risk.h"
#include "gembed/search.h"
#include "gembed/select.h"
#include "gembed/split.h"
#include "gembed/tables.h"
#include "gembed/train.h"
#include "gembed/tree.h"

#endif
