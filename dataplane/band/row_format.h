#pragma once
#include "dataplane/band/layout.h"

namespace pressfeed::dataplane {

/// Takes a row of row_bytes_of() that starts with `packed` bytes of plain codes, and gives it its
/// padding, polarity and word order.
void format_row(const RowFormat& format, std::size_t packed, Bytes row);
/// The way back. Only the plain codes at the start of the row are of use afterwards.
void unformat_row(const RowFormat& format, Bytes row);

}  // namespace pressfeed::dataplane
