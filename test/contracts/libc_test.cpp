// Holds libc.contracts against the prototypes in the system's headers.
#undef _FORTIFY_SOURCE  // It would add overloads.

#include <aio.h>
#include <aliases.h>
#include <argz.h>
#include <arpa/inet.h>
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <envz.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fstab.h>
#include <fts.h>
#include <getopt.h>
#include <glob.h>
#include <gnu/libc-version.h>
#include <grp.h>
#include <gshadow.h>
#include <gtest/gtest.h>
#include <hostrpc/library_helpers.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <langinfo.h>
#include <libintl.h>
#include <locale.h>
#include <malloc.h>
#include <mntent.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <nl_types.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <search.h>
#include <setjmp.h>
#include <shadow.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <syslog.h>
#include <ttyent.h>
#include <ucontext.h>
#include <unistd.h>
#include <utime.h>
#include <utmp.h>
#include <utmpx.h>
#include <wchar.h>
#include <wordexp.h>

// After string.h, which leaves out its own basename otherwise.
#include <libgen.h>
#undef basename

#include <set>

#include "common/contracts/contract_set.h"
#include "common/program/host_calls.h"
#include "host-rt/api/print_entry_points.h"
#include "test/contracts/signature_of.h"

// What the headers hide from C++, or have only in later releases.
extern "C" {
int __xpg_strerror_r(int, char *, size_t);
int __posix_getopt(int, char *const *, const char *);
#if !__GLIBC_PREREQ(2, 36)
void arc4random_buf(void *, size_t);
#endif
#if !__GLIBC_PREREQ(2, 38)
size_t strlcpy(char *, const char *, size_t);
size_t strlcat(char *, const char *, size_t);
#endif
}

namespace hostrpc::contracts {
namespace {

struct Function {
  const char *name;
  Signature (*signature)();
};

#define LIBC_FUNCTION(name) {#name, decltype(prototype_of(::name, 0))::signature},
constexpr Function kFunctions[] = {
#include "libc_functions.inc"
};

// Calls `visit` with "function.parameter" for each pointer to data.
template <typename Visit>
void for_each_pointer(Visit visit) {
  for (const auto &[name, make_signature] : kFunctions) {
    const Signature signature = make_signature();
    const Entry *entry = library_entry(name, signature);
    if (entry == nullptr || entry->refusal) continue;
    const FunctionUse use = bind(*entry, signature);
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
      if (signature.parameters[i].kind != Kind::kPointer) continue;
      visit(name + ("." + entry->parameters[i].name), signature.parameters[i], use.parameters[i]);
    }
  }
}

using Names = std::set<std::string>;

TEST(Library, EveryEntryFitsItsPrototype) {
  size_t count = 0;
  for (const Entry &entry : library().entries())
    count += entry.is_variable ? 0 : entry.names.size();
  EXPECT_EQ(count, std::size(kFunctions));

  for (const auto &[name, signature] : kFunctions) {
    const Entry *entry = library().first_named(library_name(name));
    ASSERT_NE(entry, nullptr) << name;
    if (const auto mistake = bind(*entry, signature()).mistake) {
      ADD_FAILURE() << name << ": " << mistake->text();
    }
  }
}

TEST(Library, LeavesOutOnlyThePointersThatNoContractCanDescribe) {
  Names silent;
  for_each_pointer([&](const std::string &name, const Type &, const auto &use) {
    if (!use) silent.insert(name);
  });
  EXPECT_EQ(silent, (Names{"execv.arguments",
                           "execvp.arguments",
                           "execve.arguments",
                           "execve.environment",
                           "execvpe.arguments",
                           "execvpe.environment",
                           "execveat.arguments",
                           "execveat.environment",
                           "fexecve.arguments",
                           "fexecve.environment",
                           "posix_spawn.arguments",
                           "posix_spawn.environment",
                           "posix_spawnp.arguments",
                           "posix_spawnp.environment",
                           "memccpy.from",
                           "qsort_r.context",
                           "rawmemchr.bytes",
                           "strcat.to",
                           "strncat.to",
                           "wcscat.to",
                           "wcscpy.to"}));
}

TEST(Library, TakesAPointerToNonConstAsWrittenWithTwoExceptions) {
  Names only_read;
  for_each_pointer([&](const std::string &name, const Type &type, const auto &use) {
    if (use && use->extent != Extent::kNone && use->access == Access::kRead &&
        !type.pointee.is_const) {
      only_read.insert(name);
    }
  });
  EXPECT_EQ(only_read, (Names{"lcong48.parameters", "seed48.state"}));
}

TEST(Library, SaysWhichFunctionsNeedTheKernelsOwnMemory) {
  Names always;
  Names for_device_memory;
  for (const auto &[name, signature] : kFunctions) {
    const FunctionUse use = bind(*library().first_named(library_name(name)), signature());
    if (use.needs_own_memory) (use.can_do_without ? for_device_memory : always).insert(name);
  }
  EXPECT_EQ(always, (Names{"__asprintf",       "__getdelim", "__posix_getopt", "asprintf",
                           "getdelim",         "getline",    "getopt",         "getopt_long",
                           "getopt_long_only", "vasprintf",  "freeaddrinfo",   "freeifaddrs",
                           "getaddrinfo",      "getifaddrs", "glob",           "globfree",
                           "scandir",          "scandirat",  "wordexp",        "wordfree"}));
  EXPECT_EQ(for_device_memory,
            (Names{"fmemopen", "open_memstream", "setbuf", "setbuffer", "setvbuf"}));
  EXPECT_TRUE(is_library_variable("optind"));
  EXPECT_FALSE(is_library_variable("getopt"));
}

TEST(Library, PassesStreamsAndFoldersAsHandles) {
  for_each_pointer([](const std::string &name, const Type &type, const auto &use) {
    if (type.pointee.kind != Kind::kOpaque) return;
    EXPECT_TRUE(use && use->extent == Extent::kNone) << name;
  });
}

}  // namespace
}  // namespace hostrpc::contracts
