#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct type *Type;
extern struct predefined_type predefined_int, predefined_double;
#define TYPE_INT ((Type)(void *)&predefined_int)
#define TYPE_DOUBLE ((Type)(void *)&predefined_double)
void describe(Type type);

extern long native_id;
int open_library(void);
#define NATIVE_ID (open_library(), native_id)

#ifdef __cplusplus
}
#endif
