#include <sodium.h>

#include <condition_variable>
#include <list>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "control/http/client.h"
#include "control/journal/journal.h"
#include "io/error.h"
#include "io/process/module.h"

namespace pressfeed::control {
namespace {

using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// The least that etcd grants with its default election timeout.
constexpr int kLeaseSeconds = 2;
// etcd takes requests of 1.5 MiB and 128 operations.
constexpr std::size_t kPartBytes = 768 << 10;

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string to_base64(std::string bytes) {
    std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL) - 1, '\0');
    sodium_bin2base64(text.data(), text.size() + 1, bytes_of(bytes), bytes.size(),
                      sodium_base64_VARIANT_ORIGINAL);
    return text;
}

std::string from_base64(const std::string& text) {
    std::string bytes(text.size(), '\0');
    std::size_t size = 0;
    if (sodium_base642bin(bytes_of(bytes), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                          sodium_base64_VARIANT_ORIGINAL) != 0)
        io::fail("etcd's answer is malformed");
    return bytes.substr(0, size);
}

/// etcd's JSON gateway, for one thread. After a failure it tries the next member.
class Gateway {
public:
    Gateway(const std::string& urls, std::chrono::milliseconds patience) {
        static auto* const make =
            io::load_function<HttpClient::Make>("control/pressfeed-http.so", "pressfeed_http_client");
        std::istringstream list(urls);
        for (std::string url; std::getline(list >> std::ws, url, ',');)
            members_.emplace_back(make(url, patience));
        if (members_.empty()) io::fail("--etcd: expected a URL");
    }

    Json call(const std::string& path, const Json& request) {
        const HttpClient::Reply reply = members_.front()->post_json("/v3/" + path, request.dump());
        if (reply.status == 200) return Json::parse(reply.body);
        members_.splice(members_.end(), members_, members_.begin());
        io::fail("etcd {}: {}", reply.status == 0 ? "cannot be reached" : "refuses",
                 reply.body.substr(0, 200));
    }

private:
    std::list<std::unique_ptr<HttpClient>> members_;
};

/// The leader is whoever has made the key "leader", which goes with its lease. Every write is on condition
/// that the key is still its own, and its revision is the epoch.
class EtcdJournal final : public Journal {
public:
    EtcdJournal(const std::string& urls, const Network& network)
        : urls_(urls),
          gateway_(urls, 5s),
          secret_(network.secret_for("journal")),
          prefix_(fmt::format("pressfeed/{}/v1/", to_base64(network.secret_for("name").substr(0, 6)))) {
        if (sodium_init() < 0) io::fail("cannot start libsodium");
    }

    ~EtcdJournal() override { resign(); }

    std::optional<Term> take_lead() override {
        resign();
        const std::string key = to_base64(prefix_ + "leader");
        if (gateway_.call("kv/range", {{"key", key}}).contains("kvs")) return std::nullopt;
        const Clock::time_point asked = Clock::now();
        lease_ = gateway_.call("lease/grant", {{"TTL", kLeaseSeconds}}).at("ID");
        const Json won = gateway_.call(
            "kv/txn", {{"compare", {{{"key", key}, {"target", "CREATE"}, {"create_revision", 0}}}},
                       {"success", {{{"request_put", {{"key", key}, {"lease", lease_}}}}}}});
        if (!won.value("succeeded", false)) return std::nullopt;
        revision_ = won.at("header").at("revision");
        until_ = asked + std::chrono::seconds(kLeaseSeconds);
        renewer_ = std::jthread([this, lease = lease_](const std::stop_token& stop) { renew(lease, stop); });
        return Term{std::stoull(revision_), load()};
    }

    // Each renewal counts from before it was asked for, so this ends before etcd's own count does.
    [[nodiscard]] bool leads() const override { return Clock::now() < until_.load(); }

    void store(const std::vector<wire::Record>& records) override {
        for (wire::Record record : records) {
            const std::string name = fmt::format("{}jobs/{:010}/", prefix_, record.number());
            const std::string job = record.has_job() ? record.job().SerializeAsString() : "";
            record.clear_job();
            Json operations = Json::array();
            // The record comes last, so a job whose parts are not all there has none.
            for (std::size_t at = 0; at < job.size(); at += kPartBytes) {
                if (at > 0) commit(std::exchange(operations, Json::array()));
                operations.push_back(
                    put(fmt::format("{}part{:06}", name, at / kPartBytes), job.substr(at, kPartBytes)));
            }
            operations.push_back(record.state() == wire::Record::FORGOTTEN
                                     ? Json{{"request_delete_range", range_of(name)}}
                                     : put(name + "record", summary_of(record)));
            commit(operations);
        }
    }

private:
    static Json range_of(const std::string& folder) {
        return {{"key", to_base64(folder)}, {"range_end", to_base64(folder + '\xff')}};
    }

    /// A result with thousands of pages' hashes would not fit a request.
    static std::string summary_of(wire::Record& record) {
        if (record.ByteSizeLong() > kPartBytes) {
            wire::Finished brief;
            brief.set_error(record.result().error());
            brief.set_bytes(record.result().bytes());
            *record.mutable_result() = brief;
        }
        return record.SerializeAsString();
    }

    Json put(const std::string& key, std::string value) {
        std::string sealed(crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES + value.size(), '\0');
        randombytes_buf(sealed.data(), crypto_secretbox_NONCEBYTES);
        crypto_secretbox_easy(bytes_of(sealed) + crypto_secretbox_NONCEBYTES, bytes_of(value), value.size(),
                              bytes_of(sealed), bytes_of(secret_));
        return {{"request_put", {{"key", to_base64(key)}, {"value", to_base64(sealed)}}}};
    }

    std::string unseal(std::string sealed) {
        constexpr std::size_t kAdded = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;
        std::string value(std::max(sealed.size(), kAdded) - kAdded, '\0');
        if (sealed.size() < kAdded ||
            crypto_secretbox_open_easy(bytes_of(value), bytes_of(sealed) + crypto_secretbox_NONCEBYTES,
                                       sealed.size() - crypto_secretbox_NONCEBYTES, bytes_of(sealed),
                                       bytes_of(secret_)) != 0)
            io::fail("a job in etcd is damaged");
        return value;
    }

    void commit(const Json& operations) {
        const Json ours{
            {"key", to_base64(prefix_ + "leader")}, {"target", "CREATE"}, {"create_revision", revision_}};
        const Json done =
            gateway_.call("kv/txn", {{"compare", Json::array({ours})}, {"success", operations}});
        if (done.value("succeeded", false)) return;
        until_ = Clock::time_point();
        io::fail("another scheduler leads");
    }

    std::vector<wire::Record> load() {
        std::vector<wire::Record> records;
        std::string job;
        Json request = range_of(prefix_ + "jobs/");
        request["limit"] = 32;
        for (Json page{{"more", true}}; page.value("more", false);) {
            page = gateway_.call("kv/range", request);
            for (const Json& entry : page.value("kvs", Json::array())) {
                const std::string key = from_base64(entry.at("key"));
                const std::string value = unseal(from_base64(entry.at("value")));
                request["key"] = to_base64(key + '\0');
                if (key.ends_with("part000000")) job.clear();
                if (!key.ends_with("record")) {
                    job += value;
                } else if (wire::Record& record = records.emplace_back();
                           !record.ParseFromString(value) || !record.mutable_job()->ParseFromString(job)) {
                    io::fail("a job in etcd is damaged");
                }
            }
        }
        // Parts that never got their record would be taken for those of the next job with that number.
        Json loose = range_of(prefix_ + "jobs/");
        loose["key"] = to_base64(
            fmt::format("{}jobs/{:010}/", prefix_, records.empty() ? 0 : records.back().number() + 1));
        commit(Json::array({Json{{"request_delete_range", loose}}}));
        return records;
    }

    void renew(const std::string& lease, const std::stop_token& stop) {
        Gateway gateway(urls_, 600ms);
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::condition_variable_any never;
             !never.wait_for(lock, stop, 300ms, [] { return false; }) && !stop.stop_requested() && leads();) {
            try {
                const Clock::time_point asked = Clock::now();
                const std::string seconds =
                    gateway.call("lease/keepalive", {{"ID", lease}}).at("result").value("TTL", "0");
                until_ = asked + std::chrono::seconds(std::stoi(seconds));
            } catch (const std::exception&) {
                // The next member is tried, for as long as the lease lasts.
            }
        }
    }

    void resign() {
        renewer_ = {};
        until_ = Clock::time_point();
        try {
            if (!lease_.empty()) gateway_.call("lease/revoke", {{"ID", std::exchange(lease_, {})}});
        } catch (const std::exception&) {
            // It runs out by itself.
        }
    }

    std::string urls_;
    Gateway gateway_;
    std::string secret_;
    std::string prefix_;
    std::string lease_;
    std::string revision_;
    std::atomic<Clock::time_point> until_{};
    std::jthread renewer_;
};

}  // namespace

std::unique_ptr<Journal> open_etcd_journal(const std::string& urls, const Network& network) {
    return std::make_unique<EtcdJournal>(urls, network);
}

}  // namespace pressfeed::control
