// Compiles standard input with NVRTC, which gets the arguments as its options.
#include <nvrtc.h>

#include <iostream>
#include <string>

int main(int argc, char **argv) {
  std::string text;
  std::getline(std::cin, text, '\0');
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, text.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, argv + 1);
  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  text.resize(size);
  nvrtcGetProgramLog(program, text.data());
  std::cerr << text.c_str();
  return result != NVRTC_SUCCESS || size > 1;
}
