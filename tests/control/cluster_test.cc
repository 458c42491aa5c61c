// A long-running cluster of real processes, on loopback.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>
#include <list>
#include <map>

#include "control/blocks/offered_inputs.h"
#include "control/cli/job_plan.h"
#include "control/node/client.h"
#include "control/protocol/key_file.h"
#include "control/protocol/link.h"
#include "io/net/socket.h"
#include "tests/support/pdf.h"

namespace pressfeed::test {
namespace {

std::string free_address() { return io::local_address(io::listen_tcp("127.0.0.1")); }

class Cluster : public testing::Test {
protected:
    Process& start(const std::string& name, const Names& words) {
        nodes.erase(name);
        return nodes.try_emplace(name, Names{kPressfeed} + words + Names{"--key", key}).first->second;
    }
    void start_scheduler() {
        start("scheduler", {"scheduler", "--listen", address, "--state", folder / "journal"});
    }
    void start_node(const std::string& name, const Names& words) {
        start(name, words + Names{"--scheduler", address, "--cache", folder / name + "-cache"});
        await([&] {
            return nodes.at(name).ended() ||
                   status().out.find(fmt::format(R"("name":"{}")", name)) != std::string::npos;
        });
        if (nodes.at(name).ended()) throw std::runtime_error(nodes.at(name).wait().err);
    }
    void start_producer(const std::string& name, const Names& options = {}) {
        start_node(name,
                   Names{"producer", "--name", name, "--threads", "1", "--capacity", "100MiB/s"} + options);
    }
    void start_consumer(const std::string& name, const Names& options = {}) {
        start_node(name, Names{"consumer", "--name", name, "-o", folder / name} + options);
    }
    void start_small_cluster() {
        start_scheduler();
        start_producer("p1");
        start_consumer("press");
    }

    [[nodiscard]] Names command(const Names& words) const {
        return Names{kPressfeed} + words + Names{"--scheduler", address, "--key", key};
    }
    [[nodiscard]] Result status() const { return run(command({"status", "--json"})); }
    [[nodiscard]] Names printing(const Names& options) const {
        return command(Names{"print", "--json"} + job + options);
    }
    void await_state(int number, const std::string& state) const {
        const std::string pointer = fmt::format("/jobs/{}/state", number - 1);
        await([&] {
            const Result now = status();
            return now.has(pointer) && now.text(pointer) == state;
        });
    }
    void await_waiting(int number, const std::string& reason) const {
        const std::string pointer = fmt::format("/jobs/{}/waits_for", number - 1);
        await([&] {
            const Result now = status();
            return now.has(pointer) && now.text(pointer).find(reason) != std::string::npos;
        });
    }
    [[nodiscard]] Names expected() const { return print(job + Names{"--format", "null"}).hashes(); }

    Folder folder;
    std::string key = write_text(folder / "key", control::key_file_text(control::Network::new_key()));
    std::string address = free_address();
    Names job{write_tiff(folder / "a.tif", noise({600, 900}, 3)), "--dpi", "600"};  // 2 MB of drops.
    const Names slowly{"--to", "press", "--rate", "1MiB/s", "--reaction", "1s"};
    std::map<std::string, Process> nodes;
};

TEST_F(Cluster, PrintsWhatOneCommandDoesAndReplacesNoFile) {
    start_small_cluster();
    start_consumer("far", {"--host", "elsewhere"});
    Pdf pdf;
    job.push_back(pdf.page("1 0 0 rg 9 9 30 30 re f").write(folder / "b.pdf"));
    for (const char* to : {"press", "press", "far"}) {
        const Result result = run(printing({"--to", to}));
        EXPECT_EQ(result.hashes(), expected());
        EXPECT_EQ(result.text("/transport") == "shm", to != std::string("far"));
        EXPECT_TRUE(std::filesystem::exists(result.text("/pages/1/inks/3/file")));
    }
    EXPECT_EQ(list_folder(folder / "press").size(), 2 * list_folder(folder / "far").size());
    EXPECT_CONTAINS(run(command({"status"})).out, "done");
}

TEST_F(Cluster, InksGoToDifferentConsumers) {
    start_small_cluster();
    start_consumer("black");
    EXPECT_EQ(run(printing({"--to", "press:cyan,magenta,yellow", "--to", "black:Black"})).hashes(),
              expected());
    EXPECT_EQ(list_folder(folder / "black").size(), 2);
    EXPECT_CONTAINS(run(printing({"--to", "black:Black"})).err, "Cyan goes to 0 consumers");
}

TEST_F(Cluster, ARefusalGivesItsReason) {
    start_small_cluster();
    EXPECT_CONTAINS(run(printing({"--to", "press", "--rate", "200MiB/s"})).err, "would need 200 MiB/s");
    EXPECT_CONTAINS(run(printing({"--to", "nobody"})).err, "no consumer called 'nobody'");
    EXPECT_EQ(run(printing({"--to", "press", "-o", folder / "mine"})).status, 2);
}

TEST_F(Cluster, APressOutlivesAProducerThatIsKilledFrozenOrDrained) {
    start_scheduler();
    start_consumer("press");
    start_producer("p0");
    int round = 0;
    for (const int signal : {SIGKILL, SIGSTOP, SIGTERM}) {
        Process client(printing(slowly + Names{"--band-size", "64KiB"}));
        await_state(++round, "printing");
        start_producer(fmt::format("p{}", round));
        kill(nodes.at(fmt::format("p{}", round - 1)).pid(), signal);
        EXPECT_EQ(client.wait().hashes(), expected()) << signal;
    }
}

TEST_F(Cluster, AcceptedJobsOutliveTheSchedulerAndPrintOnce) {
    start_small_cluster();
    Process client(printing(slowly));
    await_state(1, "printing");
    const Names hashes = expected();
    EXPECT_EQ(run(printing({"--to", "press", "--detach"})).number("/job"), 2);
    std::filesystem::remove(job[0]);
    kill(nodes.at("scheduler").pid(), SIGKILL);
    start_scheduler();
    EXPECT_EQ(client.wait().hashes(), hashes);
    await_state(2, "done");
    EXPECT_EQ(list_folder(folder / "press").size(), 10);
}

TEST_F(Cluster, ACancelOutlivesASchedulerThatNeverHeardTheJobEnd) {
    start_small_cluster();
    Process client(printing({"--to", "press", "--rate", "2KiB/s"}));
    await_state(1, "printing");
    kill(nodes.at("press").pid(), SIGSTOP);
    EXPECT_EQ(run(command({"cancel", "1"})).status, 0);
    kill(nodes.at("scheduler").pid(), SIGKILL);
    kill(nodes.at("press").pid(), SIGKILL);
    start_scheduler();
    start_consumer("press");
    EXPECT_CONTAINS(client.wait().err, "cancelled");
    EXPECT_EQ(status().number("/jobs/0/pages_done"), 0);
}

TEST_F(Cluster, JobsAreHeldCancelledAndReprinted) {
    start_small_cluster();
    job.push_back(write_tiff(folder / "b.tif", noise({50, 50}, 3)));
    run(printing({"--to", "press", "--rate", "20KiB/s", "--detach"}));
    await_state(1, "printing");
    run(printing({"--to", "press", "--detach"}));
    EXPECT_CONTAINS(run(command({"hold", "1"})).err, "cannot stop in mid-run");
    EXPECT_EQ(run(command({"hold", "2"})).status, 0);
    EXPECT_EQ(run(command({"cancel", "1"})).status, 0);
    await_state(1, "cancelled");
    EXPECT_EQ(status().text("/jobs/1/state"), "held");
    run(command({"resume", "2"}));
    await_state(2, "done");
    EXPECT_EQ(run(command({"reprint", "2", "--from-page", "2"})).out, "3\n");
    await_state(3, "done");
    EXPECT_EQ(list_folder(folder / "press").size(), 9 + 5);
}

TEST_F(Cluster, TheNextJobIsReadyWhenThePressIs) {
    start_small_cluster();
    run(printing(slowly + Names{"--detach"}));
    const Result second = run(printing({"--to", "press", "--rate", "8MiB/s"}));
    EXPECT_EQ(second.hashes(), expected());
    EXPECT_TRUE(second.has("/gap_seconds"));
}

TEST_F(Cluster, AJobTakesThePaceOfTheConsumersPrinterAndWaitsForItsDriver) {
    const std::string ring = fmt::format("press-{}", getpid());
    const auto printer = [&](const char* name, const char* settings) {
        return write_text(
            folder / name,
            fmt::format("version = 1\ninks = ['Cyan', 'Magenta', 'Yellow', 'Black']\n{}\n", settings));
    };
    start_small_cluster();
    start_consumer("real", {"--ring", ring, "--printer", printer("real.toml", "bits = 1\nrate = '50MiB/s'")});
    Process client(printing({"--to", "real"}));
    await_waiting(1, "real's driver");
    EXPECT_EQ(status().number("/jobs/0/asked_rate"), 50 << 20);
    EXPECT_EQ(run(command({"hold", "1"})).status, 0);
    await([&] { return status().number("/jobs/0/legs/0/ring_depth") == 0; });
    EXPECT_EQ(run({kPressfeed, "driver", ring, "--job-wait", "100ms"}).status, 1);
    run(command({"resume", "1"}));
    job = job + Names{"--bits", "1"};
    EXPECT_EQ(run({kPressfeed, "driver", ring, "--json"}).hashes(), expected());
    EXPECT_EQ(client.wait().hashes(), expected());

    start_consumer("other", {"--printer", printer("other.toml", "total_limit = 200")});
    EXPECT_CONTAINS(run(printing({"--to", "real:Cyan,Magenta", "--to", "other:Yellow,Black"})).err,
                    "have different printer files");
}

TEST_F(Cluster, NoPressStartsOnPartedInksUntilAllHaveTheirDrivers) {
    start_scheduler();
    start_producer("p1");
    const auto ring = [](const char* name) { return fmt::format("{}-{}", name, getpid()); };
    for (const char* name : {"one", "two"}) start_consumer(name, {"--ring", ring(name)});
    Process client(printing({"--to", "one:Cyan,Magenta", "--to", "two:Yellow,Black"}));
    await_waiting(1, "two's driver");
    EXPECT_EQ(run({kPressfeed, "driver", ring("one"), "--job-wait", "500ms"}).status, 1);
    Process first({kPressfeed, "driver", ring("one")});
    EXPECT_EQ(run({kPressfeed, "driver", ring("two")}).status, 0);
    EXPECT_EQ(first.wait().status, 0);
    EXPECT_EQ(client.wait().hashes(), expected());
}

TEST_F(Cluster, AFaultyProducerOrAnUnwritableFolderLosesNoJob) {
    start_scheduler();
    start_consumer("press");
    start_producer("a-bad-one", {"--cache-size", "64KiB"});
    start_producer("p1");
    EXPECT_CONTAINS(run(printing({"--to", "press"})).text("/warnings"), "a-bad-one: ");
    std::filesystem::remove_all(folder / "press");
    write_text(folder / "press", "in the way");
    Process client(printing({"--to", "press"}));
    await_waiting(2, "Not a directory");
    std::filesystem::remove(folder / "press");
    EXPECT_EQ(client.wait().hashes(), expected());
}

TEST_F(Cluster, APacedJobWhoseCapacityHasGoneLetsOthersPass) {
    start_small_cluster();
    start_producer("p2");
    run(printing({"--to", "press", "--rate", "300KiB/s", "--detach"}));
    run(printing({"--to", "press", "--rate", "150MiB/s", "--detach"}));
    await_state(2, "preparing");
    kill(nodes.at("p2").pid(), SIGKILL);
    await_waiting(2, "capacity");
    run(command({"cancel", "1"}));
    EXPECT_EQ(run(printing({"--to", "press"})).hashes(), expected());
    EXPECT_EQ(status().text("/jobs/1/state"), "queued");
    start_producer("p2");
    await_state(2, "done");
}

TEST_F(Cluster, AStoppedConsumersWaitingJobsKeepTheirInputs) {
    start_scheduler();
    start_producer("p1");
    const auto start_sharing = [&](const char* name) {
        start(name, {"consumer", "--name", name, "--format", "null", "--scheduler", address, "--cache",
                     folder / "cache", "--cache-size", "4MiB"});
        await([&] { return run(command(Names{"estimate", "--to", name} + job)).status == 0; });
    };
    for (const char* name : {"press", "other"}) start_sharing(name);
    run(printing({"--to", "press", "--rate", "2KiB/s", "--detach"}));
    run(printing({"--to", "press", "--detach"}));
    await_state(1, "printing");
    kill(nodes.at("press").pid(), SIGTERM);
    EXPECT_EQ(nodes.at("press").wait().status, 0);
    EXPECT_EQ(status().text("/jobs/0/error"), "the consumer press was stopped");
    for (const std::uint32_t height : {800, 801}) {
        job[0] = write_tiff(folder / "a.tif", noise({600, height}, 3));
        await([&] { return run(printing({"--to", "other"})).status == 0; });
    }
    start_sharing("press");
    await_state(2, "done");
}

TEST_F(Cluster, AJobMovesToANearerProducerAndKeepsASpare) {
    start_scheduler();
    start_consumer("press", {"--host", "here"});
    start_producer("far1", {"--host", "there"});
    start_producer("far2", {"--host", "yonder"});
    Process client(printing(
        {"--to", "press", "--rate", "500KiB/s", "--reaction", "1s", "--band-size", "64KiB", "--spare", "1"}));
    await_state(1, "printing");
    EXPECT_EQ(status().text("/jobs/0/legs/0/spares"), R"(["far2"])");
    start_producer("near", {"--host", "here"});
    await([&] { return status().text("/jobs/0/legs/0/producers") == R"(["near"])"; });
    EXPECT_EQ(status().number("/nodes/2/allocated"), 500 << 10);
    EXPECT_EQ(client.wait().hashes(), expected());
}

TEST_F(Cluster, ADrainedConsumerEndsAfterItsQueueAndANameIsUsedOnce) {
    start_small_cluster();
    EXPECT_CONTAINS(run(command({"producer", "--name", "p1", "--capacity", "1MiB/s"})).err,
                    "another node is called 'p1'");
    run(printing(slowly + Names{"--detach"}));
    run(command({"drain", "press"}));
    EXPECT_CONTAINS(run(printing({"--to", "press"})).err, "is draining");
    EXPECT_EQ(nodes.at("press").wait().status, 0);
    EXPECT_EQ(list_folder(folder / "press").size(), 5);
}

TEST_F(Cluster, AProducerFetchesOnlyWhatItReadsIntoABoundedCache) {
    start_scheduler();
    start_consumer("press");
    start_producer("p1", {"--cache-size", "40MiB"});
    for (const std::uint32_t height : {4000, 4001}) {
        job = {write_tiff(folder / "big.tif", noise({2000, height}, 3)), "--crop", "0px:0px:100px:100px"};
        EXPECT_EQ(run(printing({"--to", "press"})).hashes(), expected());
        std::int64_t counted = 0;
        std::int64_t fetched = 0;
        for (const std::string& name : list_folder(folder / "p1-cache")) {
            struct stat file {};
            stat((folder / "p1-cache/" + name).c_str(), &file);
            counted += file.st_size;
            fetched += file.st_blocks * 512;
        }
        EXPECT_LE(counted, 40 << 20);
        EXPECT_LT(fetched, counted / 2);
    }
    job[0] = write_tiff(folder / "big.tif", noise({2000, 8000}, 3));
    EXPECT_CONTAINS(run(printing({"--to", "press"})).err, "does not fit the cache");
}

TEST_F(Cluster, AJobCannotChooseAPath) {
    start_small_cluster();
    control::Client client(control::Network(control::load_cluster_key(key)), "tcp://" + address);
    control::PrintRequest request{.files = {job[0]}};
    request.job.set_copies(1);
    request.job.set_format(wire::Job::TIFF);
    request.job.set_folder(folder / "chosen");
    request.job.set_queued(true);
    request.job.add_legs()->set_consumer("press");
    wire::Message message;
    wire::Job& sent = *message.mutable_submit()->mutable_job() = control::plan_job(request).job;
    const io::Interrupts interrupts;
    EXPECT_CONTAINS(client.run({message}, interrupts).error(), "opens no path that a job names");
    const control::OfferedInputs inputs(sent, "127.0.0.1", nullptr);
    EXPECT_EQ(client.run({message}, interrupts).error(), "");
    sent.mutable_pages(0)->set_stem("../chosen/a");
    EXPECT_CONTAINS(client.run({message}, interrupts).error(), "is not a plain file name");
    io::Interrupts::release();
    for (const int ignored : {SIGPIPE, SIGXFSZ})
        std::signal(ignored, SIG_DFL);  // Later tests' programs inherit it.
    EXPECT_FALSE(std::filesystem::exists(folder / "chosen"));
    EXPECT_EQ(list_folder(folder / "press").size(), 5);
}

TEST_F(Cluster, APoolsJobsGoToWhicheverPrinterIsFree) {
    start_scheduler();
    start_producer("p1");
    for (const char* name : {"left", "right"}) start_consumer(name, {"--pool", "vinyl"});
    EXPECT_EQ(run(printing({"--to", "left", "--rate", "2KiB/s", "--detach"})).status, 0);
    await_state(1, "printing");
    for (int jobs = 0; jobs < 6; ++jobs) {
        job[0] = write_tiff(folder / "a.tif", noise({600, 100U + jobs}, 3));
        const Result result = run(printing({"--to", "vinyl"}));
        EXPECT_EQ(result.hashes(), expected());
        EXPECT_EQ(result.text("/consumer"), "right");
    }
}

TEST_F(Cluster, APoolPassesOverAPrinterThatIsOffAndAnIdleOneComesFirst) {
    start("scheduler", {"scheduler", "--listen", address, "--state", folder / "journal", "--policy", "fifo"});
    start_producer("p1");
    start_consumer("a-off", {"--pool", "vinyl", "--ring", fmt::format("off-{}", getpid())});
    start_consumer("b-on", {"--pool", "vinyl"});
    for (int jobs = 0; jobs < 3; ++jobs) run(printing({"--to", "vinyl", "--detach"}));
    for (int number = 1; number <= 3; ++number) await_state(number, "done");
    EXPECT_EQ(list_folder(folder / "b-on").size(), 15);
}

TEST_F(Cluster, AJobIsNotPrintedOnAConsumerThatHasBecomeAnotherPrinter) {
    start_small_cluster();
    run(printing({"--to", "press", "--rate", "2KiB/s", "--detach"}));
    Process client(printing({"--to", "press"}));
    await_state(2, "queued");
    kill(nodes.at("press").pid(), SIGTERM);
    nodes.at("press").wait();
    start_consumer("press", {"--printer", write_text(folder / "k.toml", "version = 1\ninks = ['Black']\n")});
    EXPECT_CONTAINS(client.wait().err, "is now another printer");
}

TEST_F(Cluster, DeadlinesAndPrioritiesOrderTheQueueAndStatusSaysWhenEachIsDone) {
    start_small_cluster();
    const Names slow{"--to", "press", "--rate", "2160B/s", "--detach"};  // 1,000 s
    run(printing(slow));
    await_state(1, "printing");
    run(printing({"--to", "press", "--rate", "1080B/s", "--detach"}));
    run(printing(slow + Names{"--deadline", "3200s"}));
    run(printing(slow + Names{"--priority", "1", "--deadline", "1min"}));
    const Result now = status();
    for (const auto& [index, seconds] : std::map<int, double>{{0, 1000}, {3, 2000}, {2, 3000}, {1, 5000}})
        EXPECT_NEAR(now.number(fmt::format("/jobs/{}/seconds_left", index)), seconds, 150);
    EXPECT_EQ(now.text("/jobs/2/late"), "false");
    EXPECT_EQ(now.text("/jobs/3/late"), "true");
    for (const auto& [ends, next] : {std::pair("1", 4), std::pair("4", 3), std::pair("3", 2)}) {
        run(command({"cancel", ends}));
        await_state(next, "printing");
    }
}

TEST_F(Cluster, NodesDescribeTheirHostsAndForecastsLearnForGood) {
    start_small_cluster();
    start_producer("p2", {"--host", "other", "--staging", "queued", "--in-flight", "2"});
    Result now = status();
    EXPECT_EQ(now.number("/racks/0/hosts"), 2);
    EXPECT_EQ(now.number("/racks/0/memory"), 2 * now.number("/nodes/0/memory"));
    EXPECT_GT(now.number("/nodes/0/reference_seconds"), 0);
    EXPECT_TRUE(now.text("/nodes/0/versions/ghostscript").starts_with("10."));
    EXPECT_TRUE(run(command(Names{"estimate", "--json", "--to", "press"} + job)).has("/seconds_on/p2"));

    run(command({"drain", "p1"}));
    nodes.at("p1").wait();
    Process client(printing(slowly));
    await([&] { return (now = status()).has("/nodes/0/tuning"); });
    EXPECT_EQ(now.text("/nodes/0/tuning"),
              R"({"fetch":"queued","in_flight":2,"seal":"queued","searching":false})");
    EXPECT_EQ(client.wait().hashes(), expected());
    const std::string learned = status().text("/forecasts");
    EXPECT_NE(learned, now.text("/forecasts"));
    EXPECT_EQ(
        run(command({"plan", write_text(folder / "shop.toml", "latency = '1h'\n[[printer]]\n"), "--json"}))
            .number("/producers"),
        1);
    run(printing(slowly + Names{"--detach"}));  // What was learned is stored within a second.
    await([&] { return status().number("/jobs/1/bytes_done") > 1.5e6; });
    kill(nodes.at("scheduler").pid(), SIGKILL);
    start_scheduler();
    EXPECT_GE(status().number("/forecasts/learned_jobs"), 1);
    EXPECT_EQ(run(command({"status", "--wanted"})).out, "1\n");
}

TEST_F(Cluster, AStreamPrintsAsItsFileDoes) {
    start_scheduler();
    start_producer("p1", {"--staging", "queued"});
    start_consumer("press");
    const ByteVector pixels = noise({900, 2000}, 3).pixels;
    const std::string image = "P6 900 2000 255\n" + std::string(pixels.begin(), pixels.end());
    job = {write_text(folder / "a.ppm", image), "--width", "2in"};
    const auto piped = [&](const Names& words) {
        return run(Names{"sh", "-c", R"(cat "$0" | "$@")", job[0]} + words);
    };
    const Names streamed{"print", "--json", "-", "--width", "2in"};
    EXPECT_EQ(piped(command(streamed + Names{"--to", "press"})).hashes(), expected());
    EXPECT_EQ(piped(Names{kPressfeed} + streamed + Names{"--format", "null"}).hashes(), expected());
    write_text(job[0], image + image);
    EXPECT_CONTAINS(
        piped(command(streamed + Names{"--to", "press", "--rate", "3MiB/s", "--reaction", "1s"})).out,
        "gap_seconds");
    write_text(job[0], image.substr(0, image.size() - 9));
    EXPECT_CONTAINS(piped(command(streamed + Names{"--to", "press"})).err,
                    "pressfeed: standard input: the stream ends before its image does");
}

TEST_F(Cluster, AStandbyTakesOverThroughEtcd) {
    const std::string url = "http://" + free_address();
    const std::string peer = "http://" + free_address();
    const Process etcd({"etcd", "--data-dir", folder / "etcd", "--listen-client-urls", url,
                        "--advertise-client-urls", url, "--listen-peer-urls", peer,
                        "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer});
    const std::string standby = free_address();
    const Process& first = start("first", {"scheduler", "--listen", address, "--etcd", url});
    address += "," + standby;
    start_producer("p1");
    start_consumer("press");
    start("second", {"scheduler", "--listen", standby, "--etcd", url});
    Process client(printing({"--to", "press", "--rate", "300KiB/s", "--reaction", "5s"}));
    await_state(1, "printing");
    kill(first.pid(), SIGSTOP);
    EXPECT_EQ(run(printing({"--to", "press", "--detach"})).number("/job"), 2);
    kill(first.pid(), SIGCONT);
    EXPECT_EQ(client.wait().hashes(), expected());
    await_state(2, "done");
    EXPECT_EQ(list_folder(folder / "press").size(), 10);
}

}  // namespace
}  // namespace pressfeed::test
