#include "backends/reference.h"

#include <algorithm>
#include <cmath>

Point SomeLambda(uint32_t width) {
    Point lambda(width);
    for (uint32_t i = 0; i < width; i++) lambda[i] = float(std::cos(0.5 + 2.0 * i));
    return lambda;
}

Point Space::FromRow(const float *row) const {
    Point point(width);
    std::copy_n(row, width, std::begin(point));
    const Exact squares = (point * point).sum();
    if (kind == GEMBED_SPACE_SPHERE) return point / std::sqrt(squares);
    if (kind != GEMBED_SPACE_HYPERBOLIC) return point;
    Point lifted(width + 1);
    lifted[0] = (squares + 1) / (2 * point[0]);
    lifted[1] = (squares - 1) / (2 * point[0]);
    for (uint32_t i = 1; i < width; i++) lifted[i + 1] = point[i] / point[0];
    return lifted;
}

std::vector<Point> Space::FromRows(const std::vector<float> &rows) const {
    std::vector<Point> points;
    for (size_t first = 0; first < rows.size(); first += width) points.push_back(FromRow(&rows[first]));
    return points;
}

void Space::AppendRow(const Point &point, std::vector<float> &rows) const {
    if (kind != GEMBED_SPACE_HYPERBOLIC) {
        rows.insert(rows.end(), std::begin(point), std::end(point));
        return;
    }
    const Exact height = 1 / (point[0] - point[1]);
    rows.push_back(float(height));
    for (uint32_t i = 2; i <= width; i++) rows.push_back(float(height * point[i]));
}

Point Space::Origin() const {
    Point origin(width + (kind == GEMBED_SPACE_HYPERBOLIC));
    origin[0] = kind == GEMBED_SPACE_HYPERBOLIC || kind == GEMBED_SPACE_SPHERE;
    return origin;
}

Exact Space::Product(const Point &a, const Point &b) const {
    return (a * b).sum() - (kind == GEMBED_SPACE_HYPERBOLIC ? 2 * a[0] * b[0] : 0);
}

Exact Space::Distance(const Point &x, const Point &y) const {
    if (kind == GEMBED_SPACE_HYPERBOLIC) return std::acosh(std::max(-Product(x, y), 1.0L));
    if (kind == GEMBED_SPACE_SPHERE) return std::acos(std::clamp(Product(x, y), -1.0L, 1.0L));
    if (!IsSimilarity()) return Gap(x, y);
    Point terms = x * y;
    if (kind == GEMBED_SPACE_SIPS) terms[width - 1] = x[width - 1] + y[width - 1];
    for (uint32_t i = 1; kind == GEMBED_SPACE_IPDS && i <= width / 2; i++) terms[width - i] *= -1;
    if (kind == GEMBED_SPACE_WIPS) terms *= lambda;
    return -terms.sum();
}

Exact Space::Gap(const Point &x, const Point &y) const {
    if (kind == GEMBED_SPACE_HYPERBOLIC || kind == GEMBED_SPACE_SPHERE) return Distance(x, y);
    return std::sqrt(Product(x - y, x - y));
}

Point Space::Direction(const Point &x, const Point &y) const {
    const Exact d = Distance(x, y);
    if (IsSimilarity()) {
        Point gradient = kind == GEMBED_SPACE_WIPS ? Point(lambda * y) : y;
        if (kind == GEMBED_SPACE_SIPS) gradient[width - 1] = 1;
        for (uint32_t i = 1; kind == GEMBED_SPACE_IPDS && i <= width / 2; i++) gradient[width - i] *= -1;
        return gradient;
    }
    if (d == 0) return Point(x.size()); // near the edge, two points can round to one row
    if (kind == GEMBED_SPACE_HYPERBOLIC) return (y - std::cosh(d) * x) / std::sinh(d);
    if (kind == GEMBED_SPACE_SPHERE) return (y - std::cos(d) * x) / std::sin(d);
    return (y - x) / d;
}

Point Space::Geodesic(const Point &x, const Point &tangent) const {
    const Exact length = std::sqrt(Product(tangent, tangent));
    if (kind == GEMBED_SPACE_HYPERBOLIC) return std::cosh(length) * x + std::sinh(length) / length * tangent;
    if (kind == GEMBED_SPACE_SPHERE) return std::cos(length) * x + std::sin(length) / length * tangent;
    return x + tangent;
}

Point Space::Retract(const Point &x, const Point &tangent) const {
    const Exact stretch = std::sqrt(1 + Product(tangent, tangent));
    if (kind == GEMBED_SPACE_HYPERBOLIC) return stretch * x + tangent;
    if (kind == GEMBED_SPACE_SPHERE) return (x + tangent) / stretch;
    return x + tangent;
}

Point Space::Project(const Point &x, Exact radius) const {
    const Exact depth = Gap(Origin(), x);
    if (depth <= radius) return x;
    if (IsSimilarity()) return x * (radius / depth);
    return Geodesic(Origin(), radius * Direction(Origin(), x));
}

Point Space::RandomUnitTangent(const Point &x, std::mt19937 &random) const {
    std::normal_distribution<double> normal;
    Point tangent(x.size());
    for (Exact &value : tangent) value = normal(random);
    if (kind == GEMBED_SPACE_SPHERE) tangent -= Product(x, tangent) * x;
    if (kind ==
        GEMBED_SPACE_HYPERBOLIC) { // drawn at the origin and carried to x, so that it is isotropic there
        tangent[0] = 0;
        tangent += Product(x, tangent) / (1 + x[0]) * (x + Origin());
    }
    return tangent / std::sqrt(Product(tangent, tangent));
}

Point Space::RandomAt(const Point &centre, Exact distance, std::mt19937 &random) const {
    return Geodesic(centre, distance * RandomUnitTangent(centre, random));
}

Exact StoredDistance(gembed_space kind, uint32_t width, const float *x, const float *y) {
    if (space_is_bilinear(kind)) {
        const Space space = {kind, width};
        return space.Distance(space.FromRow(x), space.FromRow(y));
    }
    Exact product = 0, squares = 0;
    for (uint32_t i = 0; i < width; i++) {
        product += Exact(x[i]) * y[i];
        squares += (Exact(x[i]) - y[i]) * (Exact(x[i]) - y[i]);
    }
    if (kind == GEMBED_SPACE_HYPERBOLIC) return 2 * std::asinh(std::sqrt(squares / (4 * Exact(x[0]) * y[0])));
    if (kind == GEMBED_SPACE_SPHERE) return 2 * std::asin(std::min(1.0L, std::sqrt(squares) / 2));
    return kind == GEMBED_SPACE_INNER ? -product : std::sqrt(squares);
}

std::vector<float> RandomRows(const Space &space, uint32_t count, double least, double most, uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<float> rows;
    for (uint32_t i = 0; i < count; i++) {
        const double depth = std::uniform_real_distribution<double>(least, most)(random);
        space.AppendRow(space.RandomAt(space.Origin(), depth, random), rows);
    }
    return rows;
}

Exact Loss::Of(const std::vector<Exact> &distances) const {
    const auto delta = [&](size_t slot) {
        return squared ? distances[slot] * distances[slot] : distances[slot];
    };
    Exact sum = 0;
    for (size_t slot = 0; slot < distances.size(); slot++) {
        const Exact x = (slot < positives ? 1 : -1) * (delta(slot) - threshold) / temperature;
        const Exact values[] = {slot ? std::exp((delta(0) - delta(slot)) / temperature) : 0,
                                std::log1p(std::exp(x)),
                                1 / (1 + std::exp(-x)),
                                std::max(0.0L, 1 + x),
                                std::clamp(1 + x, 0.0L, 1.0L),
                                slot < positives ? std::max(x, -4.0L)
                                : x < 4          ? std::exp(x)
                                                 : std::exp(4.0L) * (x - 3)};
        if (weights[slot] > 0) sum += weights[slot] * values[kind];
    }
    return kind == GEMBED_LOSS_SOFTMAX ? std::log1p(sum) : sum;
}
