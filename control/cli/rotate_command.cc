#include "control/cli/rotate_command.h"

#include <sys/resource.h>

#include "control/cli/progress.h"
#include "control/cli/terminal.h"
#include "io/error.h"
#include "io/process/interrupts.h"
#include "rip/rotate/tiff_rotation.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// The program with its libraries and stacks, and the huge page that its buffers are rounded up to.
constexpr std::size_t kProgramBytes = 13 << 20;
constexpr std::size_t kLeastBuffers = 4 << 20;

io::RotationOptions without_program(io::RotationOptions options) {
    if (options.memory < kProgramBytes + kLeastBuffers) {
        tell(fmt::format("warning: the program itself takes {} MiB, so this --memory bounds only its buffers",
                         kProgramBytes >> 20));
        options.memory = std::min(options.memory, kLeastBuffers);
    } else {
        options.memory -= kProgramBytes;
    }
    return options;
}

void check_input(const RotateRequest& request, const io::InputFile& input) {
    if (request.raw && request.raw->bytes() != input.size()) {
        io::fail("it has {} bytes, but {} x {} elements of {} byte(s) are {}", input.size(),
                 request.raw->width, request.raw->height, request.raw->bits / 8, request.raw->bytes());
    }
    if (!request.raw && !rip::is_tiff(input))
        io::fail("not a TIFF; for a raw matrix, give its size with --raw WIDTHxHEIGHT");
}

void rotate(const RotateRequest& request, RotateReport& report) {
    const io::Interrupts interrupts;
    const rip::File input = io::naming(request.input, [&] {
        auto file = std::make_shared<io::InputFile>(request.input);
        check_input(request, *file);
        return file;
    });
    std::error_code absent;  // The path may lead through a folder that is yet to be made.
    if (fs::equivalent(request.input, fs::weakly_canonical(request.output, absent), absent))
        io::fail("{}: the output would replace the input", request.output);
    const std::uint64_t revision = input->revision();
    input->read_no_further_than_asked();

    io::RotatedFile output(request.output, without_program(request.options));
    ProgressBar bar(input->size());
    const auto check_interrupts = [&] {
        if (interrupts.stop_requested()) io::fail("interrupted; {} was not written", request.output);
    };
    const io::Progress progress = [&, due = Clock::now()](double share) mutable {
        if (Clock::now() < due) return;
        due = Clock::now() + std::chrono::milliseconds(50);
        check_interrupts();
        bar.show(static_cast<std::uint64_t>(share * static_cast<double>(input->size())));
    };
    if (request.raw) {
        io::Rotation matrix;
        matrix.shape = *request.raw;
        matrix.turn = request.turn;
        matrix.input = output.open_input(input->fd(), request.input);
        output.add(matrix);
        output.write(progress);
    } else {
        rip::rotate_tiff(input, request.input, request.turn, output, progress);
    }
    if (input->revision() != revision)
        io::fail("{}: the file changed while it was being turned", request.input);
    check_interrupts();
    output.commit();

    report.bytes = fs::file_size(request.output);
    report.passes = output.first_plan().passes();
    report.staged = output.first_plan().staged;
    report.direct = !output.disk().cached;
    report.device = output.disk().device.name;
}

}  // namespace

RotateReport rotate_file(const RotateRequest& request) {
    const Clock::time_point start = Clock::now();
    RotateReport report;
    try {
        rotate(request, report);
    } catch (const io::TooLittleMemory& shortage) {
        report.error =
            fmt::format("{}: {}: give --memory {}MiB or more", request.input, shortage.what(),
                        io::divide_up(std::max(shortage.enough, kLeastBuffers) + kProgramBytes, 1 << 20));
    } catch (const std::exception& error) {
        report.error = error.what();
    }
    report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    constexpr std::uint64_t kBlockBytes = 512;
    report.bytes_read = usage.ru_inblock * kBlockBytes;
    report.bytes_written = usage.ru_oublock * kBlockBytes;
    return report;
}

}  // namespace pressfeed::control
