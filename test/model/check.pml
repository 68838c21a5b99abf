/* A mutant often breaks several properties. ONLY names the one that it must break. */
inline check(property, condition) {
  property = property && (condition);
#ifdef ONLY
  assert(ONLY)
#else
  assert(property)
#endif
}
