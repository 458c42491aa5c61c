#pragma once
#include <algorithm>
#include <array>
#include <cmath>

namespace pressfeed::rip::document {

struct Rectangle {
    std::array<double, 4> sides{-1e30, -1e30, 1e30, 1e30};  // Least x and y, then greatest.

    static Rectangle between(double x0, double y0, double x1, double y1) {
        return {{std::min(x0, x1), std::min(y0, y1), std::max(x0, x1), std::max(y0, y1)}};
    }
    template <typename Numbers>
    static Rectangle of(const Numbers& n) {
        return n.size() == 4 ? between(n[0], n[1], n[2], n[3]) : Rectangle();
    }

    [[nodiscard]] double length(std::size_t axis) const {
        return std::max(0.0, sides[axis + 2] - sides[axis]);
    }
    [[nodiscard]] double area() const { return length(0) * length(1); }
    [[nodiscard]] Rectangle within(const Rectangle& other) const {
        return {{std::max(sides[0], other.sides[0]), std::max(sides[1], other.sides[1]),
                 std::min(sides[2], other.sides[2]), std::min(sides[3], other.sides[3])}};
    }
};

constexpr Rectangle kUnitSquare{{0, 0, 1, 1}};

/// As in PDF: x' = m[0] x + m[2] y + m[4], and y' = m[1] x + m[3] y + m[5].
struct Matrix {
    std::array<double, 6> m{1, 0, 0, 1, 0, 0};

    template <typename Numbers>
    static Matrix of(const Numbers& n) {
        return n.size() == 6 ? Matrix{{n[0], n[1], n[2], n[3], n[4], n[5]}} : Matrix();
    }

    [[nodiscard]] Matrix then(const Matrix& next) const {
        const auto& n = next.m;
        return {{m[0] * n[0] + m[1] * n[2], m[0] * n[1] + m[1] * n[3], m[2] * n[0] + m[3] * n[2],
                 m[2] * n[1] + m[3] * n[3], m[4] * n[0] + m[5] * n[2] + n[4],
                 m[4] * n[1] + m[5] * n[3] + n[5]}};
    }
    [[nodiscard]] double area() const { return std::abs(m[0] * m[3] - m[1] * m[2]); }
    [[nodiscard]] bool transposes() const { return m[0] == 0 && m[3] == 0; }
    [[nodiscard]] bool keeps_axes() const { return transposes() || (m[1] == 0 && m[2] == 0); }
    /// For a matrix that keeps axes.
    [[nodiscard]] Rectangle apply(const Rectangle& r) const {
        const auto& [x0, y0, x1, y1] = r.sides;
        if (x1 < x0 || y1 < y0) return {{0, 0, 0, 0}};
        return Rectangle::between(m[0] * x0 + m[2] * y0 + m[4], m[1] * x0 + m[3] * y0 + m[5],
                                  m[0] * x1 + m[2] * y1 + m[4], m[1] * x1 + m[3] * y1 + m[5]);
    }
};

/// Into a message's repeated field.
template <typename Field, std::size_t kCount>
void assign(Field* field, const std::array<double, kCount>& numbers) {
    field->Assign(numbers.begin(), numbers.end());
}

}  // namespace pressfeed::rip::document
