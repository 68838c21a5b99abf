// What the host functions of generator/sharing.py need.
#pragma once

#include <hostrpc/contract.h>

#include <cstdlib>
#include <map>

constexpr int kMostThreads = 256;
