// A project may have a header of this name.
constexpr bool kIsTheProjectsHeader = true;
