#include "jit/disk_cache.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/files.hpp"

namespace fusevec::jit {
namespace {

namespace fs = std::filesystem;

support::Digest key(int number) { return support::digest({std::to_string(number)}); }

class DiskCacheTest : public testing::Test {
 protected:
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder), fs::directory_iterator()}; }
  fs::path entry(int number) const { return folder / (key(number).hex() + ".kernel"); }
  static void age(const fs::path& path, int hours) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }
  /// Stores from a child whose files end at 100 bytes, which raises SIGXFSZ. Gives the wait status.
  int store_past_file_limit(void (*on_signal)(int)) const {
    if (const pid_t child = ::fork(); child != 0) {
      int status = -1;
      ::waitpid(child, &status, 0);
      return status;
    }
    std::signal(SIGXFSZ, on_signal);
    const rlimit small{100, 100}, none{0, 0};
    ::setrlimit(RLIMIT_FSIZE, &small);
    ::setrlimit(RLIMIT_CORE, &none);
    cache.store(key(1), std::string(1000, 'x'));
    std::_Exit(0);
  }

  support::TemporaryFolder root;
  fs::path folder = root.path() / "nested" / "cache";
  DiskCache cache{folder, 8000};
};

TEST_F(DiskCacheTest, FindsWhatWasStoredInAPrivateFolder) {
  const std::string bytes("a\0b", 3);
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
  cache.store(key(1), bytes);
  EXPECT_EQ(DiskCache(folder / "").find(key(1)), bytes);
  EXPECT_EQ(cache.find(key(2)), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_THAT(files(), testing::ElementsAre(entry(1)));
}

TEST_F(DiskCacheTest, ACutEntryIsAMissAndIsReplaced) {
  for (const int size : {0, 5, 32, 35}) {
    cache.store(key(1), "payload");
    ASSERT_EQ(cache.find(key(1)), "payload");
    fs::resize_file(entry(1), size);
    EXPECT_EQ(cache.find(key(1)), std::nullopt);
  }
}

TEST_F(DiskCacheTest, AChangedOrRenamedEntryIsAMiss) {
  cache.store(key(1), "payload");
  fs::copy_file(entry(1), entry(2));
  EXPECT_EQ(cache.find(key(2)), std::nullopt);
  std::fstream(entry(1)).seekp(34).put('?');
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
}

TEST_F(DiskCacheTest, AnEntryThatOthersCouldWriteIsAMiss) {
  cache.store(key(1), "payload");
  fs::permissions(entry(1), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
}

TEST_F(DiskCacheTest, AFolderThatCannotBeMadeIsNoCache) {
  ASSERT_TRUE(support::write_new_file(root.path() / "nested", "a file"));
  cache.store(key(1), "payload");
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
}

TEST_F(DiskCacheTest, AFullDiskLeavesNothingBehind) {
  EXPECT_EQ(store_past_file_limit(SIG_IGN), 0);
  EXPECT_THAT(files(), testing::IsEmpty());
}

TEST_F(DiskCacheTest, AWriterThatIsKilledLeavesNoEntryAndItsFileIsCleared) {
  EXPECT_EQ(WTERMSIG(store_past_file_limit(SIG_DFL)), SIGXFSZ);
  ASSERT_EQ(files().size(), 1);
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
  age(files()[0], 2);
  cache.store(key(1), "payload");
  EXPECT_THAT(files(), testing::ElementsAre(entry(1)));
}

TEST_F(DiskCacheTest, DropsWhatWasUsedLongestAgoAndNothingOfTheUsers) {
  cache.store(key(0), std::string(1000, 'x'));
  ASSERT_TRUE(support::write_new_file(folder / "notes.kernel", "mine"));
  age(folder / "notes.kernel", 1000);
  for (int number = 1; number <= 20; ++number) {
    cache.store(key(number), std::string(1000, 'x'));
    age(entry(number), 100 - number);
    age(entry(0), 500);
    ASSERT_TRUE(cache.find(key(0)));
  }
  EXPECT_FALSE(cache.find(key(1)));
  EXPECT_TRUE(cache.find(key(20)));
  EXPECT_TRUE(fs::exists(folder / "notes.kernel"));
}

TEST_F(DiskCacheTest, StaysInItsBoundWithManySmallEntries) {
  constexpr std::uintmax_t limit = 200'000;
  const DiskCache large(folder, limit);
  for (int number = 0; number < 1500; ++number) large.store(key(number), std::string(200, 'x'));
  const std::uintmax_t total = files().size() * fs::file_size(entry(1499));
  EXPECT_LE(total, limit);
  EXPECT_GE(total, limit / 2);
}

}  // namespace
}  // namespace fusevec::jit
