#pragma once
#include <cstdio>
// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include <deque>
#include <vector>

#include "io/file/staging_folder.h"

namespace pressfeed::rip {

/// libjpeg keeps every coefficient of a progressive image until its last scan, and libjpeg-turbo can do that
/// only in memory. This keeps them in a file, a few rows at a time in memory, which is how libjpeg asks for
/// them.
class CoefficientStore {
public:
    /// Takes over from `jpeg`'s memory manager. Call before decompression starts, and outlive its end.
    CoefficientStore(jpeg_decompress_struct& jpeg, const std::filesystem::path& folder, std::uint64_t bytes);
    CoefficientStore(const CoefficientStore&) = delete;
    CoefficientStore& operator=(const CoefficientStore&) = delete;
    ~CoefficientStore() = default;

private:
    struct Array {
        std::uint64_t offset;
        std::size_t row_coefficients;
        std::vector<JCOEF> window;
        std::vector<JBLOCKROW> rows;
        std::uint64_t window_offset = 0;
        bool changed = false;
    };

    jvirt_barray_ptr add(JDIMENSION blocks_in_row, JDIMENSION rows);
    JBLOCKARRAY access(Array& array, JDIMENSION first_row, JDIMENSION rows, bool writable);

    io::StagingFolder folder_;
    io::Descriptor file_;
    std::string failure_;
    std::deque<Array> arrays_;
    std::uint64_t end_ = 0;
};

}  // namespace pressfeed::rip
