#pragma once
#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <map>
#include <set>
#include <thread>

#include "rip/document/interpreter.h"
#include "rip/document/strip.h"

namespace pressfeed::rip::document {

/// A PDF, and how its pages are drawn.
struct Input {
    File file;
    std::string name;  // For warnings. Inputs of one name are one file.
    std::string password;
    std::shared_ptr<const Request::Colour> colour;
};

using Strip = std::shared_ptr<const std::vector<std::uint8_t>>;

/// One job's interpreters on one producer, and the strips that they have drawn.
///
/// Each interpreter takes a page of its own and draws it ahead of its readers, as far as a budget of memory
/// goes. One that has none left helps with a page that is slow to draw. A strip that a reader waits for comes
/// before all that, and is drawn whatever the budget, so any order of reading is right.
class Studio {
public:
    class Canvas;

    struct Reading {
        std::uint64_t order = 0;  // The lowest is needed first.
        bool ahead = true;        // Otherwise other producers may be asked for any of it.
        bool revisited = false;
    };

    Studio(Limits limits, std::size_t interpreters);
    Studio(const Studio&) = delete;
    Studio& operator=(const Studio&) = delete;
    ~Studio();

    /// Drawing may start at once, and stops when the canvas is dropped. The studio outlives it.
    std::shared_ptr<Canvas> begin(const Input& input, const Drawing& drawing, Reading reading);
    /// Waits for the strip. Throws if the page cannot be drawn.
    Strip strip(Canvas& canvas, std::uint32_t index);

    struct Extracted {
        File file;
        ImageId image;
        ProfileBytes profile;
    };
    Extracted extract(const Input& input, std::uint64_t photo);

    /// Makes calls that wait, and all later ones, throw.
    void abandon();
    /// Those that have come up since the last call.
    std::vector<std::string> take_warnings();

private:
    struct Worker;
    struct Batch {
        std::shared_ptr<Canvas> canvas;
        std::uint32_t first = 0;
        std::uint32_t count = 0;
    };

    void work(Worker& worker);
    Batch choose(Worker& worker);
    [[nodiscard]] bool may_draw_ahead(Canvas& canvas) const;
    void draw(Worker& worker, const Batch& batch, std::unique_lock<std::mutex>& lock);
    Interpreter& prepare(Worker& worker, const Input& input);

    const Limits limits_;
    std::mutex mutex_;
    std::condition_variable to_do_;
    std::condition_variable drawn_;
    std::multimap<std::uint64_t, std::weak_ptr<Canvas>> canvases_;
    std::size_t ahead_bytes_ = 0;  // As of the last choice.
    std::deque<std::packaged_task<Extracted(Worker&)>> extractions_;
    std::set<std::string> warned_;
    std::vector<std::string> warnings_;
    bool abandoned_ = false;
    std::list<Worker> workers_;
};

}  // namespace pressfeed::rip::document
