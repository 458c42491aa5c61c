#include "control/cli/submission.h"

#include <sys/resource.h>

#include <sstream>

#include "control/blocks/offered_inputs.h"
#include "control/cli/progress.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/printer/description.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "io/net/interfaces.h"
#include "io/random.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

double processor_seconds() {
    double seconds = 0;
    for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        getrusage(who, &usage);
        for (const timeval time : {usage.ru_utime, usage.ru_stime})
            seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
    return seconds;
}

void check_own_cluster(const Destination& to) {
    const ClusterOptions& options = to.own;
    if (!to.legs.empty() || to.detach) throw UsageError("--to and --detach need --scheduler");
    if (options.producers * options.threads > 1024)
        throw UsageError("--threads: all producers together may have at most 1024");
    if (!options.transport.eal.empty() && options.listen.empty())
        throw UsageError("--eal needs --listen, since each producer needs a port of its own");
    if (options.transport.eal.empty() && options.transport.name == "dpdk" && !options.listen.empty())
        throw UsageError(
            "--listen with DPDK needs --eal: memif is only for producers that this command starts");
}

std::string consumer_in(const std::string& leg) { return leg.substr(0, leg.find(':')); }

/// Every ink must go to exactly one consumer.
void add_legs(wire::Job& job, const std::vector<std::string>& legs) {
    const auto& inks = job.printer().inks();
    std::vector<int> uses(inks.size());
    for (const std::string& text : legs) {
        wire::Leg& leg = *job.add_legs();
        leg.set_consumer(consumer_in(text));
        std::istringstream names(text.substr(std::min(leg.consumer().size() + 1, text.size())));
        for (std::string name; std::getline(names >> std::ws, name, ',');) {
            const auto ink = std::find_if(inks.begin(), inks.end(), [&](const wire::Ink& known) {
                return io::folded(known.name()) == io::folded(name);
            });
            if (ink == inks.end())
                throw UsageError(fmt::format("--to: the printer has no ink called '{}'", name));
            leg.add_inks(ink - inks.begin());
            ++uses[ink - inks.begin()];
        }
        for (int& count : uses) count += leg.inks().empty() ? 1 : 0;
    }
    for (int ink = 0; ink < inks.size(); ++ink) {
        if (uses[ink] != 1)
            throw UsageError(fmt::format("--to: {} goes to {} consumers, and must go to one",
                                         inks[ink].name(), uses[ink]));
    }
}

/// What the consumers that a job may go to say of themselves.
struct Destinations {
    Press press;
    std::vector<std::pair<std::string, wire::Answer>> answers;
    bool pooled = false;
};

/// A job is rendered for one printer, so consumers that may share it must not differ on what that is.
Destinations ask_consumers(Client& client, const std::vector<std::string>& legs,
                           const PrinterRequest& choices) {
    Destinations all;
    std::vector<std::string> names(legs.size());
    std::ranges::transform(legs, names.begin(), consumer_in);
    std::string described_by;
    for (std::size_t next = 0; next < names.size(); ++next) {
        const std::string consumer = names[next];
        wire::Message question;
        (*question.mutable_describe() = description_of(choices)).set_consumer(consumer);
        wire::Answer answer;
        try {
            answer = client.ask(question);
        } catch (const std::runtime_error& error) {
            const bool others = next + 1 < names.size() || !all.answers.empty();
            if (all.pooled && others && std::string_view(error.what()).starts_with("there is no consumer"))
                continue;  // It has just gone.
            throw;
        }
        if (!answer.members().empty()) {
            if (legs.size() > 1)
                throw UsageError(
                    fmt::format("--to: {} is a pool, and inks are parted only between consumers", consumer));
            names.insert(names.end(), answer.members().begin(), answer.members().end());
            all.pooled = true;
            continue;
        }
        if (all.pooled && !all.answers.empty() && answer.has_printer() != all.press.printer.has_value())
            io::fail("of {} and {}, only one has a printer file, so they cannot share a job",
                     all.answers[0].first, consumer);
        all.answers.emplace_back(consumer, answer).second.clear_printer();
        all.press.has_driver |= answer.has_driver();
        if (!answer.has_printer()) continue;
        if (!choices.file.empty() || !choices.profile.empty())
            throw UsageError(fmt::format(
                "{} has a printer file of its own, so --printer and --profile do not apply", consumer));
        std::optional<LoadedPrinter>& printer = all.press.printer;
        if (!printer)
            described_by = consumer, printer = {answer.printer(), std::nullopt, answer.nominal_rate()};
        if (printer->printer.SerializeAsString() != answer.printer().SerializeAsString())
            io::fail("{} and {} have different printer files, so they cannot share a job", described_by,
                     consumer);
        if (answer.has_width_inches())
            printer->width_inches = std::min(answer.width_inches(), printer->width_inches.value_or(HUGE_VAL));
    }
    return all;
}

void add_pool(PlannedJob& planned, const Destinations& all) {
    wire::Job& job = planned.job;
    job.set_pool_name(job.legs(0).consumer());
    for (const auto& [consumer, answer] : all.answers) {
        wire::Member& member = *job.add_pool();
        member.set_consumer(consumer);
        member.set_rate(planned.at_printers_rate && answer.nominal_rate() > 0 ? answer.nominal_rate()
                                                                              : job.rate());
    }
    // Any of them can keep its inputs until one is chosen.
    job.mutable_legs(0)->set_consumer(
        job.pool(static_cast<int>(io::random_number() % job.pool_size())).consumer());
}

}  // namespace

struct Submitter::Flight {
    /// Its inputs are served at `host` from now on, unless that is empty.
    void prepare(const std::string& host) {
        report.job = std::move(planned.job);
        report.nominal_rate = planned.nominal_rate;
        report.warnings.insert(report.warnings.end(), planned.warnings.begin(), planned.warnings.end());
        for (const std::string& warning : report.warnings) tell("warning: " + warning);
        if (!host.empty() && !report.job.pattern()) inputs.emplace(report.job, host, planned.live);
        *followed.submission.mutable_submit()->mutable_job() = report.job;
        const std::uint64_t total = layout_of(report.job).total_bytes();
        bar.emplace(total);
        followed.progress = [this, total](const wire::Accepted& news) {
            if (!news.trouble().empty() && std::exchange(trouble, news.trouble()) != news.trouble())
                tell("the job waits for " + trouble);
            if (news.share_done() > 0)
                bar->show(static_cast<std::uint64_t>(news.share_done() * static_cast<double>(total)));
            if (inputs) inputs->note_progress(news.share_done());
        };
    }

    const dataplane::Clock::time_point start = dataplane::Clock::now();
    PlannedJob planned;
    Report report;
    std::optional<OfferedInputs> inputs;
    std::optional<ProgressBar> bar;
    std::string trouble;
    Client::Followed followed;
};

Submitter::Submitter(Destination to) : to_(std::move(to)) {
    if (to_.scheduler.empty()) {
        check_own_cluster(to_);
        warning_ = choose_transport(to_.own.transport, !to_.own.listen.empty());
        to_.own.processes = to_.own.processes || to_.own.transport.name != "shm";
        return;
    }
    if (to_.legs.empty()) throw UsageError("--scheduler needs --to: the consumer to print on");
    if (!to_.own.listen.empty()) throw UsageError("give --scheduler or --listen, not both");
    if (to_.own.transport.name != "auto")
        throw UsageError("with --scheduler, --transport is given to the producers and the consumer");
}

PlannedJob Submitter::plan_for_cluster(const PrinterRequest& choices, const JobPlanner& plan) {
    if (!connection_) connection_.emplace(Access{to_.scheduler, to_.own.key_file});
    if (!client_) client_.emplace(connection_->network, connection_->endpoints);
    const Destinations all = ask_consumers(*client_, to_.legs, choices);
    PlannedJob planned = plan(all.press);
    add_legs(planned.job, to_.legs);
    if (all.pooled) add_pool(planned, all);
    for (const auto& [consumer, answer] : all.answers)
        (*planned.job.mutable_printer_kinds())[consumer] = answer.printer_kind();
    planned.job.set_queued(true);
    planned.job.set_producers(to_.own.producers);
    planned.job.set_connections(to_.own.transport.connections);
    return planned;
}

wire::Forecast Submitter::ask_forecast(const wire::Job& job) {
    wire::Message question;
    *question.mutable_estimate()->mutable_job() = job;
    return client_.value().ask(question).forecast();
}

Submitter::~Submitter() = default;

void Submitter::run_on_own_cluster(Flight& flight) {
    const wire::Job& job = flight.planned.job;
    const ClusterOptions& options = to_.own;
    if (job.deadline_seconds() > 0 || job.priority() != 0)
        throw UsageError("--deadline and --priority need --scheduler");
    if (job.compress() && options.transport.name == "shm")
        throw UsageError("--compress needs a network transport");
    std::string host = !options.listen.empty() || flight.planned.live ? host_of(options.listen) : "";
    if (is_wildcard(host) && (options.transport.interfaces.empty() || options.transport.name == "dpdk"))
        throw UsageError("--listen needs one address of this host, from which producers fetch the inputs");
    if (is_wildcard(host)) host = options.transport.interfaces[0];
    const io::Interrupts& interrupts = interrupts_.emplace();
    EmbeddedCluster cluster(options);
    flight.prepare(host);
    flight.followed.result = cluster.run(flight.followed, interrupts);
    flight.followed.result->set_transport(options.transport.name);
}

void Submitter::send_to_scheduler(Flight& flight) {
    if (flight.planned.live && to_.detach)
        throw UsageError("--detach: a stream is served for as long as it prints");
    const std::vector<std::string>& own = to_.own.transport.interfaces;
    if (!interrupts_) interrupts_.emplace();
    flight.prepare(own.empty() ? io::own_address_towards(host_of(connection_.value().endpoints)) : own[0]);
    flight.followed.detach = to_.detach;
    client_.value().send(flight.followed);
}

void Submitter::start(const PrinterRequest& choices, const JobPlanner& plan) {
    Flight& flight = flights_.emplace_back();
    if (to_.scheduler.empty()) flight.report.transport = to_.own.transport.name;
    if (warning_) flight.report.warnings.push_back(*warning_);
    try {
        flight.planned = to_.scheduler.empty() ? plan({}) : plan_for_cluster(choices, plan);
        to_.scheduler.empty() ? run_on_own_cluster(flight) : send_to_scheduler(flight);
    } catch (const UsageError&) {
        throw;
    } catch (const std::exception& error) {
        flight.followed.result.emplace().set_error(error.what());
    }
}

std::optional<Report> Submitter::next_report(bool all) {
    if (flights_.empty()) {
        // Until the next job, the command may be waiting for its standard input.
        if (!all && interrupts_) interrupts_.reset(), io::Interrupts::release();
        return std::nullopt;
    }
    Flight& oldest = flights_.front();
    const auto wants_next = [&] {
        return !all && flights_.size() == 1 && oldest.followed.number != 0 && oldest.report.job.rate() > 0 &&
               !client_->cancelled() && (!oldest.planned.live || oldest.planned.live->next_has_come());
    };
    if (!oldest.followed.result)
        client_.value().follow(interrupts_.value(), [&] { return oldest.followed.result || wants_next(); });
    if (!oldest.followed.result) return std::nullopt;
    Report report = land(oldest);
    flights_.pop_front();
    if (!report.result.error().empty() && !flights_.empty() && interrupts_) {
        client_.value().cancel_all();
        client_.value().follow(*interrupts_, [&] { return flights_.back().followed.result.has_value(); });
    }
    return report;
}

Report Submitter::land(Flight& flight) {
    Report& report = flight.report;
    wire::Finished& result = report.result = flight.followed.result.value_or(wire::Finished());
    flight.bar.reset();
    if (const std::shared_ptr<LiveSource>& live = flight.planned.live) {
        try {
            if (!live->error().empty()) throw std::runtime_error(live->error());
            if (result.error().empty()) live->skip_rest();
        } catch (const std::exception& error) {
            result.set_error(fmt::format("standard input: {}", error.what()));
        }
    }
    if (!result.transport().empty()) report.transport = result.transport();
    report.seconds = std::chrono::duration<double>(dataplane::Clock::now() - flight.start).count();
    if (result.has_seconds_since_first_band())
        report.first_band_seconds = report.seconds - result.seconds_since_first_band();
    const double before = std::exchange(processor_seconds_, processor_seconds());
    report.processor_seconds = processor_seconds_ - before;
    for (const std::string& warning : result.warnings()) {
        tell("warning: " + warning);
        report.warnings.push_back(warning);
    }
    return std::move(report);
}

Report Submitter::submit(const PrinterRequest& choices, const JobPlanner& plan) {
    next_report(false);
    start(choices, plan);
    return next_report(true).value_or(Report());
}

}  // namespace pressfeed::control
