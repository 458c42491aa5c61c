#include <gtest/gtest.h>

#include "io/file/output_file.h"
#include "io/file/staging_folder.h"
#include "tests/support/files.h"

namespace pressfeed::test {
namespace {

TEST(StagingFolder, FilesAppearOnlyOnCommit) {
    const Folder folder;
    io::StagingFolder(folder / "out").create("dropped", 100);
    EXPECT_EQ(list_folder(folder / "out"), Names{});
    {
        io::StagingFolder staging(folder / "out");
        staging.create("kept", 100);
        EXPECT_FALSE(std::filesystem::exists(folder / "out/kept"));
        staging.commit();
    }
    EXPECT_EQ(list_folder(folder / "out"), Names{"kept"});
}

TEST(StagingFolder, RemovesWhatADeadProcessLeftButNotWhatALiveOneUses) {
    const Folder folder;
    io::StagingFolder live(folder / "out");
    live.create("a", 0);
    std::filesystem::create_directory(folder / "out/.pressfeed-partial-dead");
    write_file(folder / "out/.pressfeed-partial-dead/0.part", {1});
    io::StagingFolder(folder / "out").commit();
    live.commit();
    EXPECT_FALSE(std::filesystem::exists(folder / "out/.pressfeed-partial-dead"));
    EXPECT_TRUE(std::filesystem::exists(folder / "out/a"));
}

TEST(OutputFile, TwoLargeFilesAtOnceKeepEveryByteAndALateHeader) {
    const Folder folder;
    io::StagingFolder staging(folder / "");
    std::array<ByteVector, 2> contents{random_bytes(9'000'001, 1), random_bytes(9'000'001, 2)};
    io::WriteQueue queue(2);
    std::array<io::OutputFile, 2> files{{{queue, staging.create("0", 9'000'000), "0", 9'000'000},
                                         {queue, staging.create("1", 9'000'000), "1", 9'000'000}}};
    for (std::size_t at = 0; at < contents[0].size(); at += 700'003) {
        for (int i = 0; i < 2; ++i)
            files[i].write(at, io::ConstBytes(contents[i])
                                   .subspan(at, std::min<std::size_t>(700'003, contents[i].size() - at)));
    }
    contents[0][4] ^= 0xff;
    files[0].write(4, {&contents[0][4], 1});
    for (io::OutputFile& file : files) file.close();
    staging.commit();
    EXPECT_TRUE(read_file(folder / "0") == contents[0]);
    EXPECT_TRUE(read_file(folder / "1") == contents[1]);
}

}  // namespace
}  // namespace pressfeed::test
