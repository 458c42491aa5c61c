#include "rip/document/studio.h"

#include <algorithm>

#include "io/error.h"
#include "io/thread/account.h"
#include "io/thread/threads.h"

namespace pressfeed::rip::document {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kAheadBytesEach = 40 << 20;  // For each interpreter.
constexpr std::size_t kLeastAheadBytes = 12
                                         << 20;  // For the page that is being read, whatever the others hold.
constexpr std::size_t kRevisitedBytes = 256 << 20;
constexpr std::uint32_t kStripsAtOnce = 16;

}  // namespace

/// One drawing's strips. The studio's lock guards it.
class Studio::Canvas {
public:
    struct Place {
        Strip strip;
        bool started = false;  // It stays so if the strip is dropped after it was read.
        bool busy = false;
        bool read = false;
    };

    Canvas(Input from, Drawing what, Reading how)
        : input(std::move(from)),
          drawing(std::move(what)),
          reading(how),
          places(StripFormat(drawing).strips) {}

    [[nodiscard]] std::optional<std::uint32_t> wanted() const {
        const auto found = std::ranges::find_if(
            awaited, [&](std::uint32_t index) { return !places[index].strip && !places[index].busy; });
        return found == awaited.end() || error ? std::nullopt : std::optional(*found);
    }

    [[nodiscard]] std::uint32_t left() {
        while (next < places.size() && places[next].started) ++next;
        return reading.ahead && !error ? places.size() - next : 0;
    }

    /// Readers hold on to the strip that they are in, so only a few more are kept for those that come a
    /// little later.
    void note_read(std::uint32_t index, std::size_t readers) {
        next = std::max(next, index);
        if (std::exchange(places[index].read, true)) return;
        ahead_bytes -= places[index].strip->size();
        read_bytes += places[index].strip->size();
        read.push_back(index);
        while (read.size() > 2 * readers &&
               read_bytes > (reading.revisited ? kRevisitedBytes : kLeastAheadBytes)) {
            read_bytes -= places[read.front()].strip->size();
            places[read.front()] = {.started = true};
            read.pop_front();
        }
    }

    const Input input;
    const Drawing drawing;
    const Reading reading;
    std::vector<Place> places;
    std::multiset<std::uint32_t> awaited;
    std::deque<std::uint32_t> read;
    std::uint32_t next = 0;  // To draw ahead.
    std::size_t ahead_bytes = 0;
    std::size_t read_bytes = 0;
    std::size_t holders = 0;  // Interpreters that have the page as a list.
    double interpreting_seconds = 0;
    double strip_seconds = 0;
    std::exception_ptr error;
};

struct Studio::Worker {
    void hold(const std::shared_ptr<Canvas>& canvas) {
        if (const std::shared_ptr<Canvas> before = held.lock()) --before->holders;
        held = canvas;
        if (canvas) ++canvas->holders;
    }

    std::optional<Interpreter> interpreter;  // Made and destroyed under the studio's lock.
    std::string file;
    std::shared_ptr<const Request::Colour> colour;
    std::weak_ptr<Canvas> held;
    bool free = true;  // It waits, and has no page to finish.
    std::jthread thread;
};

Studio::Studio(Limits limits, std::size_t interpreters) : limits_(std::move(limits)), workers_(interpreters) {
    for (Worker& worker : workers_)
        worker.thread = std::jthread(io::Charged([this, &worker] { work(worker); }));
}

Studio::~Studio() {
    abandon();
    for (Worker& worker : workers_) worker.thread.join();
}

void Studio::abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    extractions_.clear();
    for (const Worker& worker : workers_) {
        if (worker.interpreter) worker.interpreter->interrupt();
    }
    to_do_.notify_all();
    drawn_.notify_all();
}

std::vector<std::string> Studio::take_warnings() {
    const std::lock_guard lock(mutex_);
    return std::exchange(warnings_, {});
}

std::shared_ptr<Studio::Canvas> Studio::begin(const Input& input, const Drawing& drawing, Reading reading) {
    auto canvas = std::make_shared<Canvas>(input, drawing, reading);
    const std::lock_guard lock(mutex_);
    canvases_.emplace(reading.order, canvas);
    to_do_.notify_all();
    return canvas;
}

Strip Studio::strip(Canvas& canvas, std::uint32_t index) {
    std::unique_lock lock(mutex_);
    const Canvas::Place& place = canvas.places.at(index);
    if (!place.strip) {
        const auto ticket = canvas.awaited.insert(index);
        to_do_.notify_all();
        drawn_.wait(lock, [&] { return place.strip || canvas.error || abandoned_; });
        canvas.awaited.erase(ticket);
    }
    if (abandoned_) io::fail("cancelled");
    if (!place.strip) std::rethrow_exception(canvas.error);
    Strip strip = place.strip;
    if (!place.read && (canvas.left() > 0 || ahead_bytes_ >= kAheadBytesEach)) to_do_.notify_all();
    canvas.note_read(index, workers_.size());
    return strip;
}

Studio::Extracted Studio::extract(const Input& input, std::uint64_t photo) {
    std::unique_lock lock(mutex_);
    if (abandoned_) io::fail("cancelled");
    const auto task = [this, input, photo](Worker& worker) {
        Request request;
        request.set_extract(photo);
        Interpreter& interpreter = prepare(worker, input);
        const Reply reply = interpreter.ask(request);
        return Extracted{
            interpreter.take_result(), reply.image(), {reply.data().begin(), reply.data().end()}};
    };
    std::future<Extracted> result = extractions_.emplace_back(task).get_future();
    to_do_.notify_all();
    lock.unlock();
    return result.get();
}

void Studio::work(Worker& worker) {
    io::name_thread("interpreter");
    io::lower_thread_priority();  // What is drawn ahead must not hold up what is due.
    std::unique_lock lock(mutex_);
    while (!abandoned_) {
        if (!extractions_.empty()) {
            std::packaged_task task = std::move(extractions_.front());
            extractions_.pop_front();
            worker.hold(nullptr);
            worker.free = false;
            to_do_.notify_all();
            lock.unlock();
            task(worker);
            lock.lock();
        } else if (const Batch batch = choose(worker); batch.canvas) {
            draw(worker, batch, lock);
        } else {
            to_do_.wait(lock);
        }
    }
    worker.interpreter.reset();
}

bool Studio::may_draw_ahead(Canvas& canvas) const {
    return canvas.left() > 0 && (ahead_bytes_ < kAheadBytesEach * workers_.size() ||
                                 (!canvas.read.empty() && canvas.ahead_bytes < kLeastAheadBytes));
}

Studio::Batch Studio::choose(Worker& worker) {
    std::erase_if(canvases_, [](const auto& entry) { return entry.second.expired(); });
    std::vector<std::shared_ptr<Canvas>> open;
    ahead_bytes_ = 0;
    for (const auto& [order, known] : canvases_) {
        if (std::shared_ptr<Canvas> canvas = known.lock())
            ahead_bytes_ += open.emplace_back(std::move(canvas))->ahead_bytes;
    }
    const std::shared_ptr<Canvas> held = worker.held.lock();
    const bool unfinished = held && held->left() > 0;
    worker.free = !unfinished;
    const bool leave_to_others = unfinished && std::ranges::any_of(workers_, &Worker::free);
    const auto worth_sharing = [&](Canvas& canvas) {
        const double lost = canvas.interpreting_seconds + (unfinished ? held->interpreting_seconds : 0);
        const double left = canvas.reading.ahead ? canvas.left() : canvas.places.size() - canvas.next;
        return left * canvas.strip_seconds / static_cast<double>(canvas.holders + 1) > 2 * lost + 0.05;
    };

    for (const std::shared_ptr<Canvas>& canvas : open) {
        const std::optional<std::uint32_t> strip = canvas->wanted();
        if (strip &&
            (canvas == held || (!leave_to_others && (canvas->holders == 0 || worth_sharing(*canvas)))))
            return {canvas, *strip, 1};
    }
    if (unfinished && may_draw_ahead(*held)) return {held, held->next, kStripsAtOnce};
    for (const std::shared_ptr<Canvas>& canvas : open) {
        const bool helps = canvas->holders > 0 && !canvas->read.empty() && worth_sharing(*canvas);
        if (may_draw_ahead(*canvas) && (helps || (canvas->holders == 0 && !unfinished)))
            return {canvas, canvas->next, kStripsAtOnce};
    }
    return {};
}

void Studio::draw(Worker& worker, const Batch& batch, std::unique_lock<std::mutex>& lock) {
    Canvas& canvas = *batch.canvas;
    const bool interprets = worker.held.lock() != batch.canvas;
    worker.hold(batch.canvas);
    worker.free = false;
    // Readers take strips in turn, so a slow page goes to its interpreters in short runs.
    const std::uint32_t most = canvas.strip_seconds > 0.002 || interprets ? 1 : batch.count;
    std::uint32_t count = 1;
    while (count < most && batch.first + count < canvas.places.size() &&
           !canvas.places[batch.first + count].started)
        ++count;
    const std::span places = std::span(canvas.places).subspan(batch.first, count);
    for (Canvas::Place& place : places) place.started = place.busy = true;
    Request request;
    for (const auto& [order, known] : canvases_) {
        const std::shared_ptr<Canvas> other = interprets ? known.lock() : nullptr;
        if (other && other->holders == 0 && other->left() > 0 && other->input.name == canvas.input.name &&
            other->input.colour == canvas.input.colour)
            *request.mutable_draw()->add_later() = other->drawing;
    }
    if (interprets) to_do_.notify_all();
    lock.unlock();

    *request.mutable_draw()->mutable_drawing() = canvas.drawing;
    request.mutable_draw()->set_first(batch.first);
    request.mutable_draw()->set_count(count);
    const Clock::time_point start = Clock::now();
    Reply reply;
    std::vector<Strip> strips;
    std::exception_ptr error;
    try {
        Interpreter& interpreter = prepare(worker, canvas.input);
        reply = interpreter.ask(request);
        io::ConstBytes rest = interpreter.shared();
        for (const std::uint32_t size : reply.strip_bytes()) {
            if (size > rest.size() || strips.size() == count) break;
            strips.push_back(std::make_shared<std::vector<std::uint8_t>>(rest.begin(), rest.begin() + size));
            rest = rest.subspan(size);
        }
        if (strips.empty()) io::fail("the interpreter sent no strip");
    } catch (...) {
        error = std::current_exception();
    }

    lock.lock();
    if (error) canvas.error = error;
    for (std::size_t i = 0; i < count; ++i) {
        places[i] = {i < strips.size() ? strips[i] : nullptr, i < strips.size()};
        if (places[i].strip) canvas.ahead_bytes += places[i].strip->size();
    }
    if (strips.size() < count)
        canvas.next = std::min<std::uint32_t>(canvas.next, batch.first + strips.size());
    if (interprets)
        canvas.interpreting_seconds =
            std::chrono::duration<double>(Clock::now() - start).count() - reply.drawing_seconds();
    if (!error)
        canvas.strip_seconds +=
            (reply.drawing_seconds() / static_cast<double>(strips.size()) - canvas.strip_seconds) / 2;
    for (const std::string& warning : reply.warnings()) {
        if (warned_.insert(canvas.input.name + warning).second)
            warnings_.push_back(fmt::format("{}: {}", canvas.input.name, warning));
    }
    drawn_.notify_all();
    if (canvas.strip_seconds > 0.001 || strips.size() < count) to_do_.notify_all();
}

Interpreter& Studio::prepare(Worker& worker, const Input& input) {
    if (!worker.interpreter || !worker.interpreter->alive()) {
        const std::lock_guard lock(mutex_);
        if (abandoned_) io::fail("cancelled");
        worker.interpreter.emplace(limits_);
        worker.file.clear();
        worker.colour.reset();
    }
    if (std::exchange(worker.file, {}) != input.name) worker.interpreter->open(*input.file, input.password);
    worker.file = input.name;
    if (worker.colour != input.colour &&
        (!worker.colour || worker.colour->SerializeAsString() != input.colour->SerializeAsString())) {
        Request request;
        *request.mutable_colour() = *input.colour;
        worker.interpreter->ask(request);
    }
    worker.colour = input.colour;
    return *worker.interpreter;
}

}  // namespace pressfeed::rip::document
