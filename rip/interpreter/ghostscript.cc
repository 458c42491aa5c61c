#include "rip/interpreter/ghostscript.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <ghostscript/gdevdsp.h>
#include <ghostscript/iapi.h>
#include <ghostscript/ierrors.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>
#include <utility>

#include "io/error.h"

namespace pressfeed::rip::interpreter {
namespace {

constexpr std::size_t kMaxMessageBytes = 1 << 20;

void* find_function(const char* name) {
    static void* const library = dlopen("libgs.so.10", RTLD_LAZY | RTLD_LOCAL);
    void* function = library == nullptr ? nullptr : dlsym(library, name);
    if (function == nullptr) io::fail("cannot load Ghostscript 10 (the package libgs10)");
    return function;
}

#define GS(name) reinterpret_cast<decltype(&gsapi_##name)>(find_function("gsapi_" #name))

}  // namespace

std::string Ghostscript::version() {
    gsapi_revision_t about{};
    GS(revision)(&about, sizeof about);
    return fmt::format("{}.{:02}.{}", about.revision / 1000, about.revision / 10 % 100, about.revision % 10);
}

Ghostscript::Ghostscript(const std::vector<std::string>& options, const std::string& scratch,
                         display_callback_s* display, void* handle)
    : display_(display), handle_(handle) {
    require_success(GS(new_instance)(&instance_, this));
    const auto keep = [](void* self, const char* text, int size) {
        if (std::optional<io::Bytes>& room = static_cast<Ghostscript*>(self)->unfilled_) {
            if (size > std::ssize(*room)) return -1;
            std::memcpy(room->data(), text, size);
            room = room->subspan(size);
            return size;
        }
        std::string& messages = static_cast<Ghostscript*>(self)->messages_;
        if (messages.size() > kMaxMessageBytes) messages.erase(0, kMaxMessageBytes / 2);
        messages.append(text, size);
        return size;
    };
    GS(set_stdio)
    (
        instance_, [](void*, char*, int) { return 0; }, keep, keep);
    const auto answer = [](void*, void* self, const char* device, int question, int, void* data) {
        if (device == nullptr || std::string_view(device) != "display" ||
            question != DISPLAY_CALLOUT_GET_CALLBACK)
            return -1;
        Ghostscript& asked = *static_cast<Ghostscript*>(self);
        *static_cast<gs_display_get_callback_t*>(data) = {asked.display_, asked.handle_};
        return 0;
    };
    GS(register_callout)(instance_, answer, this);
    // Fonts that happen to be installed would make producers differ.
    std::vector<std::string> words{"gs", "-dSAFER", "-dNOPAUSE", "-dNONATIVEFONTMAP",
                                   fmt::format("--permit-file-all={}/", scratch)};
    words.insert(words.end(), options.begin(), options.end());
    std::vector<char*> arguments(words.size());
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    require_success(GS(init_with_args)(instance_, static_cast<int>(arguments.size()), arguments.data()));
    messages_.clear();
}

Ghostscript::~Ghostscript() {
    unfilled_.reset();
    GS(exit)(instance_);
    GS(delete_instance)(instance_);
}

void Ghostscript::run(const std::string& program) {
    int status = 0;
    const int code = GS(run_string)(instance_, program.c_str(), 0, &status);
    if (code < 0) GS(run_string)
    (instance_, "(\\nError: ) print $error /errorname get dup type /nametype ne {pop /unknown} if = flush", 0,
     &status);
    require_success(code);
}

void Ghostscript::run_into(const std::string& program, io::Bytes out) {
    unfilled_ = out;
    run(program);
    if (!std::exchange(unfilled_, std::nullopt).value_or(out).empty())
        io::fail("Ghostscript gave too few pixels");
}

void Ghostscript::run_file(const std::string& path) {
    int status = 0;
    const int code = GS(run_file)(instance_, path.c_str(), 0, &status);
    if (code != gs_error_Quit) require_success(code);
}

std::vector<std::string> Ghostscript::take_messages() {
    std::istringstream text(std::exchange(messages_, {}));
    std::vector<std::string> lines;
    std::set<std::string> seen;
    for (std::string line; std::getline(text, line);) {
        if (!line.empty() && seen.insert(line).second) lines.push_back(line);
    }
    return lines;
}

void Ghostscript::require_success(int code) {
    if (code >= 0) return;
    for (const std::string& line : take_messages()) {
        const std::size_t at = line.find("Error: ");
        if (line.find("VMerror") != std::string::npos) throw std::bad_alloc();
        if (line.starts_with("Graphics library error") && line.find('(') != std::string::npos)
            io::fail("it is damaged, and Ghostscript reports: {}",
                     line.substr(line.find('(') + 1, line.find(')') - line.find('(') - 1));
        if (line.find("pdfi error") != std::string::npos)
            io::fail("it is damaged, and Ghostscript reports: {}", line.substr(line.find(" - ") + 3));
        if (at != std::string::npos) io::fail("Ghostscript cannot draw it: {}", line.substr(at + 7, 200));
    }
    if (code == gs_error_VMerror) throw std::bad_alloc();
    io::fail("Ghostscript cannot draw it: error {}", code);
}

std::string literal(const std::string& bytes) {
    return fmt::format("<{:02x}>", fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), ""));
}

}  // namespace pressfeed::rip::interpreter
