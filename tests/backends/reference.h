// The spaces and losses by their textbook formulas, in long double, sharing no code with the kernels.
// Hyperbolic points are on the hyperboloid, with the Minkowski product.
#ifndef GEMBED_TESTS_BACKENDS_REFERENCE_H
#define GEMBED_TESTS_BACKENDS_REFERENCE_H

#include <random>
#include <valarray>
#include <vector>

#include "common/space_list.h"
#include "gembed/train.h"

using Exact = long double;
using Point = std::valarray<Exact>;

// Floats of both signs, within 1.
Point SomeLambda(uint32_t width);

// `ipds` has its default number of negative coordinates.
struct Space {
    gembed_space kind;
    uint32_t width; // of a stored row
    Point lambda = SomeLambda(kind == GEMBED_SPACE_WIPS ? width : 0);

    bool IsSimilarity() const {
        return kind == GEMBED_SPACE_INNER || space_is_bilinear(kind);
    }

    Point FromRow(const float *row) const;
    std::vector<Point> FromRows(const std::vector<float> &rows) const;
    void AppendRow(const Point &point, std::vector<float> &rows) const;

    Point Origin() const;
    Exact Product(const Point &a, const Point &b) const;   // of tangent vectors
    Exact Distance(const Point &x, const Point &y) const;  // or minus the similarity
    Exact Gap(const Point &x, const Point &y) const;       // the distance, or the norm of the difference
    Point Direction(const Point &x, const Point &y) const; // minus the gradient of Distance at x
    Point Geodesic(const Point &x, const Point &tangent) const;
    Point Retract(const Point &x, const Point &tangent) const;
    Point Project(const Point &x, Exact radius) const;
    Point RandomUnitTangent(const Point &x, std::mt19937 &random) const;
    Point RandomAt(const Point &centre, Exact distance, std::mt19937 &random) const;
};

// The distance between rows as they are stored, by formulas that lose nothing on nearby points.
Exact StoredDistance(gembed_space kind, uint32_t width, const float *x, const float *y);

// Rows at distances from the origin that are uniform between the two given.
std::vector<float> RandomRows(const Space &space, uint32_t count, double least, double most, uint32_t seed);

struct Loss {
    gembed_loss kind;
    bool squared;
    Exact threshold, temperature;
    size_t positives;
    std::vector<Exact> weights; // of each slot

    Exact Of(const std::vector<Exact> &distances) const;
};

#endif
