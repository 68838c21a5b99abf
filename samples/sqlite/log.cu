// Kernels log to an SQLite database and query it, with sqlite3.h as it is installed.
//
//   hostrpc-c++ --hostrpc-contracts=sqlite log.cu -lsqlite3 -o log && ./log
#include <sqlite3.h>

#include <cstdio>

constexpr int kThreads = 64;
constexpr int kMostSteps = 128;

__device__ sqlite3 *database;

__device__ bool succeeded(int code) {
  if (code == SQLITE_OK || code == SQLITE_DONE) return true;
  fprintf(stderr, "SQLite: %s\n", sqlite3_errmsg(database));
  return false;
}

__global__ void open_log() {
  if (!succeeded(sqlite3_open("log.db", &database))) return;
  succeeded(sqlite3_exec(database,
                         "DROP TABLE IF EXISTS orbits;"
                         "CREATE TABLE orbits(start INTEGER, note TEXT, path BLOB); BEGIN",
                         nullptr, nullptr, nullptr));
}

// Each thread follows a Collatz sequence, and logs it through a statement of its own.
__global__ void follow_orbits() {
  const int start = static_cast<int>(threadIdx.x) + 1;
  int path[kMostSteps];
  int steps = 0;
  for (int value = start; value != 1 && steps < kMostSteps; ++steps) {
    value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    path[steps] = value;
  }
  char note[32];
  const int length = snprintf(note, sizeof note, "%d steps", steps);

  sqlite3_stmt *insert = nullptr;
  sqlite3_prepare_v2(database, "INSERT INTO orbits VALUES (?, ?, ?)", -1, &insert, nullptr);
  sqlite3_bind_int(insert, 1, start);
  // SQLITE_TRANSIENT has SQLite take its own copy, as it cannot keep a pointer to device memory.
  sqlite3_bind_text(insert, 2, note, length, SQLITE_TRANSIENT);
  sqlite3_bind_blob(insert, 3, path, steps * static_cast<int>(sizeof *path), SQLITE_TRANSIENT);
  succeeded(sqlite3_step(insert));
  sqlite3_finalize(insert);
}

__global__ void report() {
  succeeded(sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr));
  sqlite3_stmt *query = nullptr;
  sqlite3_prepare_v2(database, "SELECT * FROM orbits ORDER BY length(path) DESC, start LIMIT 3", -1,
                     &query, nullptr);
  while (sqlite3_step(query) == SQLITE_ROW) {
    const auto *path = static_cast<const int *>(sqlite3_column_blob(query, 2));
    const int steps = sqlite3_column_bytes(query, 2) / static_cast<int>(sizeof *path);
    int peak = 0;
    for (int i = 0; i < steps; ++i) peak = max(peak, path[i]);
    printf("From %d: %s, with a peak of %d.\n", sqlite3_column_int(query, 0),
           sqlite3_column_text(query, 1), peak);
  }
  succeeded(sqlite3_finalize(query));
  sqlite3_close(database);
}

int main() {
  open_log<<<1, 1>>>();
  follow_orbits<<<1, kThreads>>>();
  report<<<1, 1>>>();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
