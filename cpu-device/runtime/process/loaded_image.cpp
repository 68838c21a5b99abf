#include "cpu-device/runtime/process/loaded_image.h"

#include <elf.h>
#include <sys/mman.h>

#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/process/managed_variables.h"

namespace hostrpc::cpu {
namespace {

// Copies, as nothing aligns the image in the program that holds it.
template <typename Record>
std::vector<Record> read_records(const char *start, uint64_t count) {
  std::vector<Record> records(count);
  std::copy_n(start, count * sizeof(Record), reinterpret_cast<char *>(records.data()));
  return records;
}

template <typename Record>
Record read_record(const char *start, uint64_t index = 0) {
  Record record;
  std::memcpy(&record, start + index * sizeof record, sizeof record);
  return record;
}

class Loader {
 public:
  Loader(const char *elf, Memory &memory, DeviceProcess &process)
      : elf_(elf),
        header_(read_record<Elf64_Ehdr>(elf)),
        segments_(read_records<Elf64_Phdr>(elf + header_.e_phoff, header_.e_phnum)),
        sections_(read_records<Elf64_Shdr>(elf + header_.e_shoff, header_.e_shnum)),
        memory_(memory),
        process_(process) {
    std::erase_if(segments_, [](const Elf64_Phdr &segment) { return segment.p_type != PT_LOAD; });
  }

  LoadedImage load(const void *source) {
    const uint64_t allocation = place_segments();
    for (const Elf64_Shdr &section : sections_) {
      if (section.sh_type == SHT_RELA) relocate(section);
    }
    for (const Elf64_Phdr &segment : segments_) protect(segment);
    LoadedImage image = read_table(allocation);
    attach_managed_variables(source, image);
    return image;
  }

 private:
  char *at(uint64_t address) const { return mirror_ + (address - start_); }

  uint64_t place_segments() {
    uint64_t bytes = 0;
    for (const Elf64_Phdr &segment : segments_) {
      bytes = std::max(bytes, round_up(segment.p_vaddr + segment.p_memsz, kPageBytes));
      alignment_ = std::max(alignment_, segment.p_align);
    }
    // Freed memory is discarded, so this is all zeros.
    const uint64_t allocation = memory_.images().allocate(bytes + alignment_);
    start_ = round_up(allocation, alignment_);
    mirror_ = memory_.view(start_, bytes).data;
    for (const Elf64_Phdr &segment : segments_) {
      std::memcpy(mirror_ + segment.p_vaddr, elf_ + segment.p_offset, segment.p_filesz);
    }
    return allocation;
  }

  uint64_t symbol_address(const Elf64_Shdr &symbols, uint64_t index) const {
    const auto symbol = read_record<Elf64_Sym>(elf_ + symbols.sh_offset, index);
    if (symbol.st_shndx != SHN_UNDEF) return start_ + symbol.st_value;
    const char *name = elf_ + sections_[symbols.sh_link].sh_offset + symbol.st_name;
    const uint64_t address = process_.import_address(name);
    if (address == 0) std::fprintf(stderr, "hostrpc CPU device: this system lacks %s\n", name);
    require(address != 0, cudaErrorSharedObjectSymbolNotFound);
    return address;
  }

  void relocate(const Elf64_Shdr &section) const {
    for (const Elf64_Rela &relocation :
         read_records<Elf64_Rela>(elf_ + section.sh_offset, section.sh_size / sizeof(Elf64_Rela))) {
      uint64_t value = relocation.r_addend;
      switch (ELF64_R_TYPE(relocation.r_info)) {
        case R_X86_64_NONE: continue;
        case R_X86_64_RELATIVE: value += start_; break;
        case R_X86_64_64:
        case R_X86_64_GLOB_DAT:
        case R_X86_64_JUMP_SLOT:
          value += symbol_address(sections_[section.sh_link], ELF64_R_SYM(relocation.r_info));
          break;
        default: throw Failure{cudaErrorInvalidKernelImage};
      }
      std::memcpy(mirror_ + relocation.r_offset, &value, sizeof value);
    }
  }

  void protect(const Elf64_Phdr &segment) const {
    const uint64_t from = segment.p_vaddr / kPageBytes * kPageBytes;
    const uint64_t to = round_up(segment.p_vaddr + segment.p_memsz, kPageBytes);
    process_.protect({start_ + from, to - from,
                      PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment.p_flags & PF_X ? PROT_EXEC : 0)});
  }

  LoadedImage read_table(uint64_t allocation) const {
    LoadedImage image{allocation, {}, {}};
    const auto table = read_record<ImageTable>(mirror_ + header_.e_entry);
    for (const auto &kernel : read_records<KernelEntry>(at(table.kernels), table.kernel_count)) {
      LoadedKernel &loaded = image.kernels[at(kernel.name)];
      loaded.entry = kernel;
      loaded.parameters =
          read_records<ParameterEntry>(at(kernel.parameters), kernel.parameter_count);
      loaded.max_dynamic_shared_bytes = kMaxSharedBytes - kernel.shared_bytes;
    }
    for (const auto &variable :
         read_records<VariableEntry>(at(table.variables), table.variable_count)) {
      image.variables[at(variable.name)] = variable;
    }
    return image;
  }

  // Leaves out the zeros that the file does not hold, as reading them would give them pages.
  ManagedVariables::FirstValue first_value_of(const VariableEntry &variable) const {
    uint64_t stored = 0;
    for (const Elf64_Phdr &segment : segments_) {
      const uint64_t offset = variable.address - start_ - segment.p_vaddr;
      if (offset < segment.p_filesz) stored = std::min(variable.bytes, segment.p_filesz - offset);
    }
    const uint64_t alignment = std::min(variable.address & -variable.address, alignment_);
    return {variable.bytes, alignment, {at(variable.address), stored}};
  }

  void attach_managed_variables(const void *source, LoadedImage &image) const {
    for (auto &[name, variable] : image.variables) {
      const uint64_t address =
          ManagedVariables::instance().attach(source, name, first_value_of(variable));
      if (address == 0) continue;
      variable.address = address;
      const VariableEntry &pointer = image.variables.at(name + std::string(kManagedPointerSuffix));
      std::memcpy(at(pointer.address), &address, sizeof address);
    }
  }

  const char *elf_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  Memory &memory_;
  DeviceProcess &process_;
  uint64_t start_ = 0;
  uint64_t alignment_ = kPageBytes;
  char *mirror_ = nullptr;
};

}  // namespace

LoadedImage load_image(const void *image, Memory &memory, DeviceProcess &process) {
  const auto *bytes = static_cast<const char *>(image);
  const auto magic = read_record<ImageHeader>(bytes).magic;
  // Refuses a GPU's fat binary, or an image from another version.
  require(magic == kImageMagic || magic == kCountingImageMagic || magic == kHostileImageMagic,
          cudaErrorNoKernelImageForDevice);
  require_hostile_image_if_set();
  return Loader(bytes + sizeof(ImageHeader), memory, process).load(image);
}

void unload_image(const LoadedImage &image, Memory &memory, DeviceProcess &process) {
  process.protect({image.allocation, memory.images().size_at(image.allocation), PROT_NONE});
  memory.free(memory.images(), image.allocation);
}

}  // namespace hostrpc::cpu
