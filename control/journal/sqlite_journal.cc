#include <sqlite3.h>

#include "control/journal/journal.h"
#include "io/error.h"

namespace pressfeed::control {
namespace {

constexpr int kVersion = 1;

/// A job is stored once, and its record without it at each change.
class SqliteJournal final : public Journal {
public:
    explicit SqliteJournal(const std::filesystem::path& folder) : path_(folder / "journal.sqlite") {
        // It holds customers' passwords.
        if (std::filesystem::create_directories(folder))
            std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
        sqlite3* opened = nullptr;
        const int status = sqlite3_open(path_.c_str(), &opened);
        database_.reset(opened);
        check(status);
        std::filesystem::permissions(
            path_, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
        for (const char* pragma : {"locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = FULL"})
            run(std::string("PRAGMA ") + pragma);
        run("BEGIN EXCLUSIVE");
        run("PRAGMA user_version", {}, [&](sqlite3_stmt* row) {
            if (sqlite3_column_int(row, 0) > kVersion)
                io::fail("{}: a later version of pressfeed wrote it", path_);
        });
        run("CREATE TABLE IF NOT EXISTS jobs (number INTEGER PRIMARY KEY, job BLOB NOT NULL)");
        run("CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY, record BLOB NOT NULL)");
        run("CREATE TABLE IF NOT EXISTS terms (epoch INTEGER PRIMARY KEY)");
        run(fmt::format("PRAGMA user_version = {}", kVersion));
        run("COMMIT");
    }

    std::optional<Term> take_lead() override {
        undo_failed_store();
        Term term{epoch_now(), {}};
        run("SELECT max(epoch) FROM terms", {}, [&](sqlite3_stmt* row) {
            term.epoch = std::max<std::uint64_t>(term.epoch, sqlite3_column_int64(row, 0) + 1);
        });
        run(fmt::format("INSERT INTO terms VALUES ({})", term.epoch));
        run("SELECT record, job FROM records JOIN jobs USING (number) ORDER BY number", {},
            [&](sqlite3_stmt* row) {
                wire::Record& record = term.records.emplace_back();
                if (!record.ParseFromArray(sqlite3_column_blob(row, 0), sqlite3_column_bytes(row, 0)) ||
                    !record.mutable_job()->ParseFromArray(sqlite3_column_blob(row, 1),
                                                          sqlite3_column_bytes(row, 1)))
                    io::fail("{}: it is damaged", path_);
            });
        return term;
    }

    void store(const std::vector<wire::Record>& records) override {
        undo_failed_store();
        run("BEGIN");
        for (wire::Record record : records) {
            if (record.has_job())
                run(fmt::format("REPLACE INTO jobs VALUES ({}, ?)", record.number()),
                    record.job().SerializeAsString());
            record.clear_job();
            run(fmt::format("REPLACE INTO records VALUES ({}, ?)", record.number()),
                record.SerializeAsString());
            for (const char* table : {"jobs", "records"}) {
                if (record.state() == wire::Record::FORGOTTEN)
                    run(fmt::format("DELETE FROM {} WHERE number = {}", table, record.number()));
            }
        }
        run("COMMIT");
    }

private:
    void undo_failed_store() {
        if (sqlite3_get_autocommit(database_.get()) == 0) run("ROLLBACK");
    }

    void check(int status) const {
        if (status == SQLITE_BUSY) io::fail("{}: another scheduler is using it", path_);
        if (status != SQLITE_OK && status != SQLITE_DONE)
            io::fail("{}: {}", path_, sqlite3_errmsg(database_.get()));
    }

    void run(const std::string& sql, const std::string& blob = {},
             const std::function<void(sqlite3_stmt*)>& take_row = {}) {
        sqlite3_stmt* prepared = nullptr;
        check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr));
        const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared,
                                                                                   sqlite3_finalize);
        if (sqlite3_bind_parameter_count(prepared) > 0)
            check(sqlite3_bind_blob64(prepared, 1, blob.data(), blob.size(), nullptr));
        int status = 0;
        while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
            if (take_row) take_row(prepared);
        }
        check(status);
    }

    std::string path_;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder) {
    return std::make_unique<SqliteJournal>(folder);
}

}  // namespace pressfeed::control
