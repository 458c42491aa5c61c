#include "rip/source/jpeg_store.h"

#include <unistd.h>

#include "io/error.h"

namespace pressfeed::rip {

CoefficientStore::CoefficientStore(jpeg_decompress_struct& jpeg, const std::filesystem::path& folder,
                                   std::uint64_t bytes)
    : folder_(folder),
      file_(folder_.create("coefficients", 0)),
      failure_(folder.native() + ": cannot spool the image") {
    folder_.require_space(bytes);
    jpeg.client_data = this;
    jpeg.mem->request_virt_barray = [](j_common_ptr state, int, boolean, JDIMENSION blocks_in_row,
                                       JDIMENSION rows, JDIMENSION) {
        return static_cast<CoefficientStore*>(state->client_data)->add(blocks_in_row, rows);
    };
    jpeg.mem->access_virt_barray = [](j_common_ptr state, jvirt_barray_ptr array, JDIMENSION first_row,
                                      JDIMENSION rows, boolean writable) {
        return static_cast<CoefficientStore*>(state->client_data)
            ->access(*reinterpret_cast<Array*>(array), first_row, rows, writable == TRUE);
    };
}

// A file's holes read as zeros, which is what libjpeg asks a new array to hold.
jvirt_barray_ptr CoefficientStore::add(JDIMENSION blocks_in_row, JDIMENSION rows) {
    arrays_.push_back({end_, std::size_t{blocks_in_row} * DCTSIZE2, {}, {}});
    end_ += std::uint64_t{blocks_in_row} * rows * sizeof(JBLOCK);
    io::check(ftruncate(file_.get(), static_cast<off_t>(end_)), failure_);
    return reinterpret_cast<jvirt_barray_ptr>(&arrays_.back());
}

JBLOCKARRAY CoefficientStore::access(Array& array, JDIMENSION first_row, JDIMENSION rows, bool writable) {
    const auto bytes = [&] {
        return io::Bytes(reinterpret_cast<std::uint8_t*>(array.window.data()),
                         array.window.size() * sizeof(JCOEF));
    };
    if (array.changed) io::write_all_at(file_.get(), array.window_offset, bytes(), failure_);
    array.changed = writable;
    array.window_offset = array.offset + first_row * array.row_coefficients * sizeof(JCOEF);
    array.window.resize(rows * array.row_coefficients);
    if (io::check(pread(file_.get(), bytes().data(), bytes().size(), static_cast<off_t>(array.window_offset)),
                  failure_) != std::ssize(bytes()))
        io::fail_system(failure_, EIO);
    array.rows.resize(rows);
    for (std::size_t row = 0; row < rows; ++row)
        array.rows[row] = reinterpret_cast<JBLOCKROW>(&array.window[row * array.row_coefficients]);
    return array.rows.data();
}

}  // namespace pressfeed::rip
